// The figures of a report or a notebook.
import { Charts } from './charts.js';

for (const holder of document.querySelectorAll('div[data-charts]')) {
  if (holder instanceof HTMLElement)
    new Charts(holder, document.title).show(JSON.parse(holder.dataset.charts ?? ''));
}
