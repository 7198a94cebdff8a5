
// One slider reads the same period off every chart.
for (const label of document.querySelectorAll(".period")) {
  const periods = JSON.parse(label.dataset.periods);
  const slider = label.querySelector("input");
  const charts = [...document.querySelectorAll(".trends figure")].map((chart) => [chart, JSON.parse(chart.dataset.texts)]);

  slider.addEventListener("input", () => {
    const at = slider.valueAsNumber;
    slider.setAttribute("aria-valuetext", periods[at]);
    for (const [chart, texts] of charts) {
      chart.querySelector(".reading").textContent = `${periods[at]}: ${texts[at] ?? "not checked"}`;
      for (const end of ["x1", "x2"]) chart.querySelector(".cursor").setAttribute(end, `${(100 * at) / slider.max}%`);
    }
  });
  label.hidden = false;
}
