"use strict";
// Strings become text nodes, so nothing of the user's is ever read as markup.
const make = (tag, className, ...children) => {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
};

const steppers = [...document.querySelectorAll(".witness")].flatMap((witness) => {
  const [panel, scroller, now] = [".stepper", ".steps", ".now"].map((query) => witness.querySelector(query));
  const table = scroller.firstElementChild, groups = [...table.tBodies], names = JSON.parse(table.dataset.names);
  if (groups.length === 0) return [];
  const end = groups.length - 1, closes = groups[end].classList.contains("closes"), last = closes ? end - 1 : end;
  const failure = groups.findIndex((group) => group.classList.contains("fails"));
  const cells = (row, mark) =>
    [...row.querySelectorAll(`td.${mark}`)].map((cell) => ({ cell, name: names[cell.cellIndex - 1] }));
  const runOf = (row) => [...row.querySelectorAll(".run")].map((run) => `${run.textContent}: `).join("");

  // The rule that led to a row, and each value that it changed.
  const firing = (row, before) => {
    const changes = cells(row, "changed").map(({ cell, name }) =>
      make("li", "", `${name}: ${before.cells[cell.cellIndex].textContent} → `, make("b", "", cell.textContent)));
    const rule = row.querySelector(".rule")?.textContent ?? (before ? "a step" : "the start");
    const idle = make("div", "note", before ? "Nothing changes." : "The first row has its values.");
    return make("div", runOf(row) ? "paired" : "", make("div", "fired", runOf(row) + rule),
      changes.length > 0 ? make("ul", "changes", ...changes) : idle);
  };
  // The values that are to blame in the end, as they are at this step.
  const watch = (rows, fails) => {
    const values = rows.flatMap((row) => cells(row, "watched").map(({ cell, name }) =>
      make("li", "", `${runOf(row)}${name} = ${cell.textContent}`)));
    const note = make("div", "note", fails ? "To blame" : `What is to blame at step ${failure}, as it is now`);
    return values.length > 0 ? [make("div", fails ? "watch failing" : "watch", note, make("ul", "", ...values))] : [];
  };

  const fill = (place) => {
    const rows = [...groups[place].rows];
    now.replaceChildren(...rows.map((row, run) => firing(row, groups[place - 1]?.rows[run])), ...watch(rows, place === failure));
    now.style.minHeight = `${now.offsetHeight}px`;
  };
  // The panel takes the height of its fullest step, so that nothing jumps. Each try costs a layout, so above a
  // large table it rather grows as needed.
  const measure = () => {
    now.style.removeProperty("min-height");
    groups.slice(0, 100_000 / (groups.length * names.length)).forEach((_, place) => fill(place));
  };

  let at = 0;
  const show = (wanted) => {
    groups[at].classList.remove("current");
    at = wanted;
    const group = groups[at], step = group.dataset.step;
    group.classList.add("current");
    witness.querySelector("output").textContent = at > last ? `Back to ${step}` : `Step ${step} of ${last}`;
    fill(at);
    scroller.style.setProperty("--side", `${table.querySelector(".side").offsetWidth}px`);
    // Only the rows scroll: the reader has chosen the columns.
    const top = group.offsetTop - table.tHead.offsetHeight, bottom = group.offsetTop + group.offsetHeight;
    scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, bottom - scroller.clientHeight + 1));
  };
  const go = (where) => {
    const afterEnd = closes ? Number(groups[end].dataset.step) + 1 : end;
    show({ start: 0, back: Math.max(at - 1, 0), next: at < end ? at + 1 : afterEnd, failure }[where]);
    witness.scrollIntoView({ block: "nearest" });
  };
  witness.addEventListener("click", ({ target }) => {
    const where = target.closest("button")?.dataset.go, chosen = groups.indexOf(target.closest("tbody"));
    if (where) go(where);
    if (chosen >= 0 && getSelection().isCollapsed) {
      show(chosen);
      panel.focus({ preventScroll: true });
    }
  });
  addEventListener("resize", () => {
    measure();
    show(at);
  });
  measure();
  show(Math.max(failure, 0));
  return [{ witness, panel, go }];
});

// Left and right step through the witness whose panel has the focus. With no focus, they take the one in view that is
// nearest to the middle of the window. Every other key, and these in a table, do what the browser has them do.
document.addEventListener("keydown", (event) => {
  const where = { ArrowLeft: "back", ArrowRight: "next" }[event.key];
  if (!where || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const distance = ({ witness }) => {
    const { top, bottom } = witness.getBoundingClientRect();
    return Math.max(top - innerHeight / 2, innerHeight / 2 - bottom, 0);
  };
  const chosen = document.activeElement === document.body
    ? steppers.filter((it) => distance(it) < innerHeight / 2).sort((a, b) => distance(a) - distance(b))[0]
    : steppers.find(({ panel }) => panel.contains(document.activeElement));
  if (!chosen) return;
  event.preventDefault();
  chosen.go(where);
});

// The layout leaves wide margins, and labels may stick out of them. A picture has a size only while it is unfolded.
const crop = () => {
  for (const picture of document.querySelectorAll("svg")) {
    picture.append(...picture.querySelectorAll("text"));
    const { x, y, width, height } = picture.getBBox();
    if (width === 0) continue;
    picture.setAttribute("viewBox", `${x - 8} ${y - 8} ${width + 16} ${height + 16}`);
    picture.setAttribute("width", width + 16);
    picture.setAttribute("height", height + 16);
    picture.style.minWidth = `${0.5 * width}px`;
  }
};
crop();
document.addEventListener("toggle", crop, true);

// Paper cannot unfold anything.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => (details.open = true));
  crop();
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
