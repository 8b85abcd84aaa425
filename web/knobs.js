// A row for each knob: a slider with its track and a number box, or a list to choose from.
import { make } from './dom.js';

const NOTCHES = 200;
/** A positive range whose ends are this many times apart goes by ratio. */
const WIDE_RANGE = 30;

export class Row {
  /**
   * @param {Knob} knob
   * @param {(key: string, value: string) => void} onChange
   */
  constructor(knob, onChange) {
    this.knob = knob;
    this.low = this.high = 0;
    this.slider = make('input', {
      type: 'range',
      min: '0',
      max: String(NOTCHES),
      ariaLabel: knob.label,
    });
    this.box = make('input', {
      type: 'number',
      step: 'any',
      ariaLabel: `${knob.label}, as a number`,
    });
    this.list = make(
      'select',
      { ariaLabel: knob.label },
      ...(knob.choices ?? []).map((value) => make('option', { value }, value || 'none')),
    );
    this.track = make('div', { className: 'track' });
    this.name = make('span', {});
    this.back = make('button', { type: 'button', hidden: true });
    this.element = make(
      'div',
      { className: 'knob' },
      make('span', {}, this.name, this.back),
      ...(knob.choices ? [this.list] : [this.box, this.slider, this.track]),
    );
    this.list.onchange = () => onChange(knob.key, this.list.value);
    this.slider.oninput = () => {
      this.slider.ariaValueText = this.box.value = String(
        this.valueAt(this.slider.valueAsNumber / NOTCHES),
      );
      onChange(knob.key, this.box.value);
    };
    this.box.onkeydown = (event) => {
      const way = { ArrowUp: 1, ArrowDown: -1 }[event.key];
      if (!way) return;
      event.preventDefault();
      const value = this.box.valueAsNumber || 0;
      this.box.value = String(Number((value + way * this.notchAt(value)).toPrecision(12)));
      this.box.dispatchEvent(new Event('change'));
    };
    this.box.onchange = () => {
      if (!this.box.value) return;
      this.showValue(this.box.valueAsNumber);
      onChange(knob.key, this.box.value);
    };
    this.setRange(knob);
    this.update(knob);
  }

  /**
   * Without a range, it reaches from 0 to twice the value.
   * @param {Knob} knob
   */
  setRange({ value, low, high }) {
    const reach = Math.abs(value) || 1;
    this.low = Math.min(low ?? (value < 0 ? 2 * value : 0), value);
    this.high = Math.max(high ?? value + reach, value);
  }

  /**
   * One press of an arrow key.
   * @param {number} value
   */
  notchAt(value) {
    const size = this.byRatio ? Math.abs(value) || this.low : this.high - this.low;
    return this.knob.whole ? 1 : 10 ** Math.floor(Math.log10(size / (this.byRatio ? 10 : 30)));
  }

  /**
   * @param {boolean} changed
   * @param {string} words For the way back.
   * @param {() => void} undo
   */
  showChange(changed, words, undo) {
    this.element.classList.toggle('changed', changed);
    this.back.hidden = !changed;
    this.back.textContent = words;
    this.back.onclick = () => {
      (this.knob.choices ? this.list : this.slider).focus();
      undo();
    };
  }

  get byRatio() {
    return this.low > 0 && this.high > WIDE_RANGE * this.low;
  }

  /** @param {number} share Of the slider's length. */
  valueAt(share) {
    const at = (/** @type {number} */ s) =>
      this.byRatio ? this.low * (this.high / this.low) ** s : this.low + s * (this.high - this.low);
    const notch = this.knob.whole
      ? 1
      : 10 ** Math.floor(Math.log10(at(share + 1 / NOTCHES) - at(share)));
    const rounded = Number((Math.round(at(share) / notch) * notch).toPrecision(12));
    return share <= 0
      ? this.low
      : share >= 1
        ? this.high
        : Math.min(Math.max(rounded, this.low), this.high);
  }

  /** @param {number} value */
  shareOf(value) {
    return this.byRatio
      ? Math.log(value / this.low) / Math.log(this.high / this.low)
      : (value - this.low) / (this.high - this.low);
  }

  /** @param {number} value */
  showValue(value) {
    const share = this.shareOf(value);
    const shown = Number(value.toPrecision(12));
    if (this.valueAt(this.slider.valueAsNumber / NOTCHES) !== shown)
      this.slider.value = String(Math.round(NOTCHES * share) || 0);
    if (this.slider.ariaValueText !== String(shown) || !this.box.value)
      this.slider.ariaValueText = this.box.value = String(shown);
  }

  /** @param {Knob} knob */
  update(knob) {
    this.knob = knob;
    this.name.textContent = knob.label;
    if (knob.choices) this.list.value = knob.chosen ?? '';
    else this.showValue(knob.value);
  }
}

/** @param {string} key */
export function paramOf(key) {
  return /^--set=(.*)=$/.exec(key)?.[1];
}
