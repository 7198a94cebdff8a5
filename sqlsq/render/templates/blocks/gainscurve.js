
// Moves a dot along a gains curve. It stops at the curve's points, as equal risks cannot be parted.
function offerOperatingPoint(gains) {
  const points = JSON.parse(gains.dataset.points);
  const [slider, status, dot] = ["input", "output", "circle"].map((selector) => gains.querySelector(selector));
  const percent = (share) => `${(100 * share).toFixed(1)}%`;

  function show() {
    const distance = ([flagged]) => Math.abs(100 * flagged - slider.value);
    const [flagged, caught, risk] = points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
    dot.setAttribute("cx", percent(flagged));
    dot.setAttribute("cy", percent(1 - caught));
    status.textContent =
      `Rows with a risk from ${percent(risk)} up are ${percent(flagged)} of all, and hold ${percent(caught)} of the` +
      ` events: precision ${percent((caught * gains.dataset.rate) / flagged)}, lift ${(caught / flagged).toFixed(1)}.`;
  }

  slider.addEventListener("input", show);
  gains.querySelector("label").hidden = false;
  show();
}

document.querySelectorAll(".gains").forEach(offerOperatingPoint);
