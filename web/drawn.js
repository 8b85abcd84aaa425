// The charts of a page that was written without gnuplot.
import { Charts } from './charts.js';

for (const holder of document.querySelectorAll('div[data-charts]')) {
  if (holder instanceof HTMLElement)
    new Charts(holder).show(JSON.parse(holder.dataset.charts ?? '').charts, [], '');
}
