// Clicking an op marks it, where it came from and what it became. lineage.c writes the data.
"use strict";

const data = JSON.parse(document.getElementById("lineage").textContent);
const trail = document.getElementById("trail");

// For each step, its ops by the line that they start on. An op that a step keeps is one object.
const opsByLine = [];
let previous = [];
data.steps.forEach((listed, step) => {
  const ops = (listed?.lines ?? []).map((line, index) => {
    const parent = previous[listed.parents?.[index]];
    if (listed.kept?.[index])
      return Object.assign(parent, {last: step});
    const op = {name: data.names[listed.names[index]], step, last: step, parent,
                isNew: Boolean(listed.parents), children: [], rows: []};
    parent?.children.push(op);
    return op;
  });
  opsByLine[step] = new Map();
  ops.forEach((op, index) => {
    if (!opsByLine[step].has(listed.lines[index]))
      opsByLine[step].set(listed.lines[index], op);
  });
  previous = ops;
});

const opOfRow = new Map();
for (const diff of document.querySelectorAll("pre:has([data-at])")) {
  const rows = [...diff.querySelectorAll("[data-at]")];
  const stepOf = row => Number(row.dataset.at.split(":")[0]);
  const opAt = row => opsByLine[stepOf(row)].get(Number(row.dataset.at.split(":")[1]));
  const removed = new Set(rows.filter(row => row.matches("del")).map(opAt));
  const added = new Set(rows.filter(row => row.matches("ins")).map(opAt));
  for (const row of rows) {
    let op = opAt(row);
    // Of two equal ops a diff may show the wrong one as removed. That row stands for the other.
    if (op && row.matches("del") && op.last > stepOf(row) && !added.has(op)) {
      const gone = [...opsByLine[stepOf(row)].values()].find(
          other => other.name === op.name && other.last === stepOf(row) && !removed.has(other));
      if (gone)
        removed.add(op = gone);
    }
    if (!op)
      continue;
    op.rows.push(row);
    opOfRow.set(row, op);
    row.classList.add("op");
    row.tabIndex = -1;
  }
  diff.querySelector(".op")?.setAttribute("tabindex", 0);
}

const origins = op => op.parent ? [...origins(op.parent), op.parent] : [];
const outcomes = op => op.children.flatMap(child => [child, ...outcomes(child)]);

function beginning(op) {
  if (op.isNew)
    return `made by step ${op.step}` + (op.parent ? "" : " from no known op");
  return op.step ? `not followed before step ${op.step}` : "in the source";
}

function end(op) {
  if (op.last === data.steps.length - 1)
    return `still there after step ${op.last}`;
  return data.steps[op.last + 1]?.parents ? `gone after step ${op.last + 1}`
                                          : `not followed past step ${op.last}`;
}

// Marks the rows of some ops, and lists the ops: those with the same story on one line.
function mark(ops, kind, label) {
  const stories = new Map();
  for (const op of ops) {
    const story = `${op.name}: ${beginning(op)}, ${end(op)}`;
    if (!stories.has(story))
      stories.set(story, []);
    stories.get(story).push(op);
    op.rows.forEach(row => row.classList.add(kind));
  }
  for (const [story, alike] of stories) {
    const entry = trail.appendChild(document.createElement("div"));
    const row = alike.flatMap(op => op.rows)[0];
    const link = entry.appendChild(document.createElement(row ? "a" : "span"));
    entry.className = kind;
    link.textContent = `${label} ${alike.length > 1 ? alike.length + " " : ""}${story}`;
    if (!row)
      continue;
    link.href = "#" + row.closest("details").id;
    link.onclick = event => {
      event.preventDefault();
      row.closest("details").open = true;
      row.scrollIntoView({block: "center"});
    };
  }
}

function choose(op) {
  trail.querySelectorAll("div").forEach(entry => entry.remove());
  for (const marked of document.querySelectorAll(".chosen, .origin, .outcome"))
    marked.classList.remove("chosen", "origin", "outcome");
  trail.hidden = !op;
  if (!op)
    return;
  mark(origins(op), "origin", "Came from");
  mark([op], "chosen", "This is");
  mark(outcomes(op).sort((a, b) => a.step - b.step), "outcome", "Became");
}

const toggle = row => choose(row.classList.contains("chosen") ? null : opOfRow.get(row));

document.addEventListener("click", event => {
  const row = event.target.closest(".op");
  if (row && getSelection().isCollapsed)
    toggle(row);
});
document.addEventListener("keydown", event => {
  const row = event.target.closest(".op"), way = {ArrowUp: -1, ArrowDown: 1}[event.key];
  if (event.key === "Escape")
    choose(null);
  else if (row && event.key === "Enter")
    toggle(row);
  else if (row && way) {
    const rows = [...row.parentNode.querySelectorAll(".op")];
    rows[rows.indexOf(row) + way]?.focus();
    event.preventDefault();
  }
});
trail.querySelector("button").onclick = () => choose(null);
