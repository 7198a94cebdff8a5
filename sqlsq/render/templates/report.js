"use strict";

const PAGE = 50;
const dots = new Map([...document.querySelectorAll("circle[data-row]")].map((dot) => [dot.dataset.row, dot]));

// Rounds as Python does, which wrote the page's other figures: an exact half goes to the even digit.
function fixed(number, digits = 0) {
  const [, even] = number.toFixed(digits + 60).match(/^(.*[02468])\.?50{59}$/) ?? [];
  const shown = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return Number(even ?? number.toFixed(digits)).toLocaleString("en", shown);
}

function percent(share) {
  return `${share > 1e-6 && share < 0.01 ? Number((100 * share).toPrecision(2)) : fixed(100 * share, 1)}%`;
}

// Gives a table its sorting, search, filter and paging. Without scripts, it simply shows every row.
// Rows are put away by classes that only a screen obeys, so that paper always has them all.
function enliven(listing) {
  const body = listing.querySelector("tbody");
  const [search, choice, status, more] = ["input", "select", "output", ".more"].map((selector) =>
    listing.querySelector(selector),
  );
  const original = [...body.rows].map((row) => ({
    row,
    text: row.querySelector(".words").textContent.toLowerCase(),
    items: (row.dataset.items ?? "").split(" "),
  }));
  let entries = original;
  let limit = PAGE;

  function show() {
    const words = (search?.value ?? "").toLowerCase().split(/\s+/);
    let found = 0;
    for (const { row, text, items } of entries) {
      const fits = words.every((word) => text.includes(word)) && (!choice?.value || items.includes(choice.value));
      found += fits;
      row.classList.toggle("unmatched", !fits);
      row.classList.toggle("later", found > limit);
      dots.get(row.id)?.classList.toggle("dimmed", !fits);
    }
    more.hidden = found <= limit;
    if (status) {
      const [shown, fitting, all] = [Math.min(found, limit), found, entries.length].map((count) =>
        count.toLocaleString("en"),
      );
      status.textContent =
        found === entries.length ? `Showing ${shown} of ${all}` : `${fitting} of ${all} ${listing.dataset.noun} match`;
    }
  }

  function sortBy(header) {
    const before = header.getAttribute("aria-sort");
    const descends = before ? before === "ascending" : header.matches(".figure");
    for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descends ? "descending" : "ascending");
    const keyed = original.map((entry) => [entry.row.cells[header.cellIndex], entry]);
    const order = ([a], [b]) =>
      a.dataset.value && b.dataset.value
        ? a.dataset.value - b.dataset.value || 0
        : a.textContent.localeCompare(b.textContent);
    entries = keyed.sort((a, b) => (descends ? order(b, a) : order(a, b))).map(([, entry]) => entry);
    const rows = document.createDocumentFragment();
    body.replaceChildren();
    for (const { row } of entries) rows.append(row);
    body.append(rows);
    show();
  }

  function reveal(entry) {
    if (entry.row.matches(".unmatched")) for (const control of [search, choice]) if (control) control.value = "";
    limit = Math.max(limit, entries.indexOf(entry) + 1);
    show();
    for (const { row } of entries) row.classList.toggle("picked", row === entry.row);
    entry.row.scrollIntoView({ block: "center" });
    entry.row.focus({ preventScroll: true });
  }

  for (const header of listing.querySelectorAll("th")) header.addEventListener("click", () => sortBy(header));
  for (const entry of original) dots.get(entry.row.id)?.addEventListener("click", () => reveal(entry));
  for (const control of [search, choice]) {
    control?.addEventListener("input", () => {
      limit = PAGE;
      show();
    });
  }
  more.addEventListener("click", () => {
    limit *= 4;
    show();
  });
  listing.querySelector(".tools")?.removeAttribute("hidden");
  show();
}

function offerCopy(button, source) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      // Some viewers give a page no clipboard.
      getSelection().selectAllChildren(source);
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (button.textContent = "Copy"), 3000);
  });
}

// What a pointer learns by hovering, a finger learns by a tap and a keyboard by moving there.
function offerReadout(readout) {
  const plot = readout.closest(".plot");
  const read = ({ target }) => {
    const title = target.closest("circle, g")?.querySelector("title");
    if (title) readout.textContent = title.textContent;
  };
  for (const event of ["click", "focusin"]) plot.addEventListener(event, read);
  plot.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches("circle")) target.dispatchEvent(new MouseEvent("click"));
  });
}

function unfoldForPrint() {
  const folded = [...document.querySelectorAll("details:not([open])")];
  for (const each of folded) each.open = true;
  addEventListener("afterprint", () => folded.forEach((each) => (each.open = false)), { once: true });
}

// Moves each label of a plot down until it covers no other.
function partLabels() {
  const labels = [...document.querySelectorAll(".plot .label")];
  const placed = [];
  for (const label of labels) {
    const overlaps = (other) => {
      const [a, b] = [label.getBoundingClientRect(), other.getBoundingClientRect()];
      return a.left < b.right && b.left < a.right && a.top < b.bottom - 3 && b.top < a.bottom - 3;
    };
    let shift = 4;
    do label.setAttribute("dy", shift++);
    while (placed.some(overlaps));
    placed.push(label);
  }
}

document.querySelectorAll(".listing").forEach(enliven);
document.querySelectorAll(".readout").forEach(offerReadout);
addEventListener("beforeprint", unfoldForPrint);
const copy = document.querySelector("#copy");
if (copy) offerCopy(copy, document.querySelector("#sql pre"));
partLabels();
addEventListener("resize", partLabels);
