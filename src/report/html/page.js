"use strict";
const steppers = [...document.querySelectorAll(".witness")].map((witness) => {
  const rows = [...witness.querySelectorAll("tr[data-step]")];
  const last = rows.reduce((most, row) => Math.max(most, Number(row.dataset.step)), 0);
  const afterLast = witness.dataset.loop === "" ? last : Number(witness.dataset.loop);
  let step = 0;
  const show = (wanted) => {
    step = wanted > last ? afterLast : Math.max(wanted, 0);
    for (const row of rows) row.classList.toggle("current", Number(row.dataset.step) === step);
    witness.querySelector("output").textContent = `step ${step} of ${last}`;
  };
  const move = (by) => {
    show(step + by);
    witness.querySelector("tr.current > th")?.scrollIntoView({ block: "nearest" });
  };
  witness.addEventListener("click", (event) => {
    const { move: by, step: chosen } = event.target.closest("button, tr")?.dataset ?? {};
    if (by !== undefined) move(Number(by));
    if (chosen !== undefined) show(Number(chosen));
  });
  show(0);
  return { witness, move };
});
// The arrow keys step through the witness that has the focus, or else the one nearest to the middle of the
// window. Up and down keep scrolling the page while no witness is in view.
document.addEventListener("keydown", (event) => {
  const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
  if (by === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
  const distance = ({ witness }) => {
    const { top, bottom } = witness.getBoundingClientRect();
    return Math.max(top - innerHeight / 2, innerHeight / 2 - bottom, 0);
  };
  const focused = steppers.find(({ witness }) => witness.contains(document.activeElement));
  const chosen = focused ?? [...steppers].sort((a, b) => distance(a) - distance(b))[0];
  const scrolls = event.key === "ArrowUp" || event.key === "ArrowDown";
  if (!chosen || (scrolls && distance(chosen) > innerHeight / 2)) return;
  event.preventDefault();
  chosen.move(by);
});
// The layout leaves wide margins, and labels may stick out of them.
for (const picture of document.querySelectorAll("svg")) {
  picture.append(...picture.querySelectorAll("text"));
  const { x, y, width, height } = picture.getBBox();
  picture.setAttribute("viewBox", `${x - 8} ${y - 8} ${width + 16} ${height + 16}`);
  picture.setAttribute("width", width + 16);
  picture.setAttribute("height", height + 16);
  picture.style.minWidth = `${0.5 * width}px`;
}
