"use strict";
for (const witness of document.querySelectorAll(".witness")) {
  const rows = [...witness.querySelectorAll("tr[data-step]")];
  const last = rows.reduce((most, row) => Math.max(most, Number(row.dataset.step)), 0);
  const afterLast = witness.dataset.loop === "" ? last : Number(witness.dataset.loop);
  let step = 0;
  const show = (wanted) => {
    step = wanted > last ? afterLast : Math.max(wanted, 0);
    for (const row of rows) row.classList.toggle("current", Number(row.dataset.step) === step);
    witness.querySelector("output").textContent = `step ${step} of ${last}`;
  };
  witness.addEventListener("click", (event) => {
    const { move, step: chosen } = event.target.closest("button, tr")?.dataset ?? {};
    if (move !== undefined) show(step + Number(move));
    if (chosen !== undefined) show(Number(chosen));
  });
  witness.addEventListener("keydown", (event) => {
    const move = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (move === undefined) return;
    event.preventDefault();
    show(step + move);
    witness.querySelector("tr.current")?.scrollIntoView({ block: "nearest" });
  });
  show(0);
}
// The layout leaves wide margins, and labels may stick out of them.
for (const picture of document.querySelectorAll("svg")) {
  picture.append(...picture.querySelectorAll("text"));
  const { x, y, width, height } = picture.getBBox();
  picture.setAttribute("viewBox", `${x - 8} ${y - 8} ${width + 16} ${height + 16}`);
  picture.setAttribute("width", width + 16);
  picture.setAttribute("height", height + 16);
  picture.style.minWidth = `${0.5 * width}px`;
}
