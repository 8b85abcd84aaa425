// The file's text: in the editor, and on disk.
import { download, part } from './dom.js';
import { Editor } from './editor.js';
import { ask } from './server.js';

export class FileText {
  /** @param {() => void} onEdit */
  constructor(onEdit) {
    this.editor = new Editor(part('editor'), onEdit);
    this.name = '';
    /** @type {string | undefined} The file's own; a workbook has none. */
    this.saved = undefined;
    /** Of the file as it was when the editor's text began from it. */
    this.stamp = '';
    this.linting = new AbortController();
  }

  get isModel() {
    return this.saved !== undefined && /\.poise$|^[^.]*$/i.test(this.name);
  }

  /** The editor's text, if it is not the file's. */
  get edited() {
    return this.saved === undefined || this.editor.text === this.saved
      ? undefined
      : this.editor.text;
  }

  /**
   * Unsaved text stays, whatever the file has become.
   * @param {string} file
   * @param {string} [recalled] Unsaved text from before a reload.
   */
  async read(file, recalled) {
    const answer = await ask('file', { file, changes: {} });
    const edited = recalled ?? this.edited;
    const end = answer.indexOf('\n');
    this.saved = answer ? answer.slice(end + 1).replace(/\r\n?/g, '\n') : undefined;
    const stamp = answer.slice(0, end);
    if (edited === undefined || edited === this.saved) this.stamp = stamp;
    part('text').hidden = part('save').hidden = !answer;
    part('changed-elsewhere').hidden = this.stamp === stamp;
    this.editor.text = edited ?? this.saved ?? '';
  }

  /** @param {Work} work */
  async lint(work) {
    this.linting.abort();
    const { signal } = (this.linting = new AbortController());
    const printed = await ask('mistakes', work, { signal });
    this.editor.showMistakes(printed, this.name);
  }

  /**
   * @param {Work} work
   * @returns {Promise<string | undefined>} What to tell the user, if it was saved.
   */
  async save({ file }) {
    const work = { file, changes: {}, edited: this.editor.text };
    if (file) {
      download(this.name, new Blob([work.edited]));
      return `Downloaded: ${this.name}.`;
    }
    let stamp = await ask('save', work, { asked: this.stamp });
    while (!stamp) {
      const [asked] = (await ask('file', { file, changes: {} })).split('\n');
      if (!confirm(`${this.name} has been changed elsewhere. Write over that change?`)) return;
      stamp = await ask('save', work, { asked });
    }
    Object.assign(this, { stamp, saved: work.edited });
    part('changed-elsewhere').hidden = true;
    return `Saved: ${this.name}.`;
  }
}
