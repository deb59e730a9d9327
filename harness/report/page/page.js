// Draws each timeline when its result is first opened, and opens the result that a link names.
'use strict';

addEventListener('DOMContentLoaded', () => {
  /** @type {{traces: Trace[], findings: Finding[]}} */
  const data = JSON.parse(document.getElementById('timelines')?.textContent ?? '');

  /** @param {HTMLDetailsElement} result */
  const drawIfOpen = result => {
    if (!result.open) return;
    for (const root of result.querySelectorAll('div')) {
      if (!root.matches('.timeline:empty')) continue;
      const finding = data.findings[Number(root.dataset.finding)];
      new Timeline(root, new Crash(data.traces[finding.trace], finding));
    }
  };

  const openLinked = () => {
    const result = document.getElementById(location.hash.slice(1));
    if (!(result instanceof HTMLDetailsElement)) return;
    result.open = true;
    drawIfOpen(result);
    result.scrollIntoView();
  };

  for (const result of document.querySelectorAll('details')) {
    result.addEventListener('toggle', () => drawIfOpen(result));
    drawIfOpen(result);
  }
  addEventListener('hashchange', openLinked);
  openLinked();
});
