
// Answers for the very share that was asked for. Between two points, equal risks are drawn by lot.
function offerShareToFlag(gains) {
  const { points, start, isOwn } = JSON.parse(gains.dataset.curve);
  const [slider, status, dot] = ["input", "output", "circle"].map((selector) => gains.querySelector(selector));
  const [rows, events] = points.at(-1);

  function pointAt(flagged) {
    const next = points.findIndex(([reached], at) => at > 0 && reached >= flagged);
    const [[left, low], [right, high]] = points.slice(next - 1);
    return [flagged, low + ((high - low) * (flagged - left)) / (right - left)];
  }

  function show() {
    const isAtStart = slider.valueAsNumber === Number(slider.defaultValue);
    const [flagged, caught] = isAtStart ? start : pointAt(rows * (slider.valueAsNumber / 100));
    dot.setAttribute("cx", `${(100 * flagged) / rows}%`);
    dot.setAttribute("cy", `${100 - (100 * caught) / events}%`);
    const opening = isAtStart && isOwn ? "As the rules stand, flagging" : "Flagging the riskiest";
    const worth = `: precision ${percent(caught / flagged)}, lift ${fixed((caught * rows) / (events * flagged), 1)}`;
    status.textContent =
      `${opening} ${percent(flagged / rows)} (${fixed(flagged)} of ${fixed(rows)} ${gains.dataset.rows}) catches` +
      ` ${fixed(caught)} of the ${fixed(events)} with ${gains.dataset.event} (${percent(caught / events)})${flagged ? worth : ""}.`;
  }

  slider.addEventListener("input", show);
  status.parentNode.hidden = false;
  show();
}

document.querySelectorAll(".gains").forEach(offerShareToFlag);
