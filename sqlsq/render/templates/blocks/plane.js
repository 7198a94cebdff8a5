
// The slider replays a search: earlier boundaries stay faint, and later ones are hidden.
for (const controls of document.querySelectorAll(".plane .steps")) {
  const plane = controls.closest(".plane");
  const [slider, status] = controls.children;
  const steps = [...plane.querySelectorAll(".step")];

  const show = () => {
    const now = slider.valueAsNumber;
    steps.forEach((step, at) => {
      step.classList.toggle("now", at === now);
      step.classList.toggle("later", at > now);
    });
    for (const line of plane.querySelectorAll(".boundary")) line.classList.toggle("later", now < steps.length);
    status.textContent = steps[now]?.textContent ?? "The result. Drag to replay the search.";
  };
  slider.addEventListener("input", show);
  controls.hidden = false;
  show();
}
