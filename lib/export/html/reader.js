// Reading and searching the whole IR of each step. A text is unpacked when it is first wanted, and
// only the lines that are on the screen are drawn. text.c writes the data.

const byId = id => document.getElementById(id);
const CONTEXT = 3, LONGEST_LINE = 20000, KEPT_TEXTS = 4;
const TALLEST = 8e6; // In pixels. Browsers cut off an element that is much taller.

function unpack(name) {
  const letters = atob(byId(`text-${name}`).value), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++)
    bytes[i] = letters.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

// The name under which a step's text is stored, or undefined if the page had no room for it.
function storedName(name) {
  while (byId(`text-${name}`)?.dataset.as)
    name = byId(`text-${name}`).dataset.as;
  return byId(`text-${name}`) ? name : undefined;
}

const unpacked = new Map();

// Each line after its sign. Only a step that has changed something is stored with signs.
async function signedLines(name) {
  const stored = storedName(name);
  if (stored === undefined)
    return [` This page has no room for the IR of step ${name}.`];
  if (!unpacked.has(stored)) {
    if (unpacked.size === KEPT_TEXTS)
      unpacked.delete(unpacked.keys().next().value);
    unpacked.set(stored, unpack(stored).text().then(text => text.replace(/\n$/, "").split("\n")));
  }
  const lines = await unpacked.get(stored);
  if (!Number(stored))
    return lines.map(line => " " + line);
  return stored === name ? lines : lines.filter(line => line[0] !== "-").map(line => " " + line.slice(1));
}

// Rows have a sign, a text, and the number of their line if that is in the result.
function rowsOf(lines, onlyChanges) {
  const rows = [], isChange = index => "+-".includes(lines[index]?.[0] ?? " ");
  let number = 0, lastChange = -Infinity;
  lines.forEach((line, index) => {
    number += line[0] !== "-";
    lastChange = isChange(index + CONTEXT) || (!index && [0, 1, 2].some(isChange)) ? index + CONTEXT : lastChange;
    if (onlyChanges ? index <= lastChange + CONTEXT : line[0] !== "-")
      rows.push({sign: onlyChanges ? line[0] : " ", text: line.slice(1), number: line[0] === "-" ? "" : number});
    else if (onlyChanges && rows.at(-1)?.sign !== "@")
      rows.push({sign: "@", text: "", number: ""});
  });
  return rows;
}

const reader = {name: undefined, onlyChanges: false, rows: [], hits: [], current: -1, turn: 0};
const pane = byId("window"), needle = byId("needle"), which = byId("which");
const lineHeight = () => parseFloat(getComputedStyle(pane).lineHeight);
const rowsOnScreen = () => Math.floor(pane.clientHeight / lineHeight());
const scrollRange = () => Math.max(pane.scrollHeight - pane.clientHeight, 1);
const lastTopRow = () => Math.max(reader.rows.length - rowsOnScreen(), 0);

function rowElement(row, index) {
  const element = document.createElement({"+": "ins", "-": "del"}[row.sign] ?? "span");
  element.dataset.line = row.number;
  element.className = index === reader.current ? "current" : "";
  const cut = row.text.length > LONGEST_LINE ? ` ... (${row.text.length} characters)` : "";
  const text = row.text.slice(0, LONGEST_LINE) + cut;
  element.append(row.sign === "@" ? "..." : row.sign);
  (needle.value ? text.split(needle.value) : [text]).forEach((piece, i) => {
    if (i)
      element.appendChild(document.createElement("mark")).textContent = needle.value;
    element.append(piece);
  });
  return element;
}

function draw() {
  const top = Math.round(pane.scrollTop / scrollRange() * lastTopRow());
  byId("lines").replaceChildren(
      ...reader.rows.slice(top, top + rowsOnScreen()).map((row, i) => rowElement(row, top + i)));
}

function goToRow(index) {
  reader.current = index;
  pane.scrollTop = Math.max(index - Math.floor(rowsOnScreen() / 3), 0) / Math.max(lastTopRow(), 1) * scrollRange();
  draw();
  const place = pane.querySelector(".current mark")?.offsetLeft ?? 0;
  pane.scrollLeft = place > pane.clientWidth * 0.8 ? place - pane.clientWidth / 2 : 0;
}

function findHits() {
  reader.hits = [];
  reader.rows.forEach((row, index) => needle.value && row.text.includes(needle.value) && reader.hits.push(index));
}

async function read(name, onlyChanges, line) {
  const turn = ++reader.turn, lines = await signedLines(name);
  if (turn !== reader.turn)
    return;
  Object.assign(reader, {name, onlyChanges, rows: rowsOf(lines, onlyChanges)});
  which.value = name;
  byId("only").checked = onlyChanges;
  byId("length").style.height = `${Math.min((reader.rows.length + 1) * lineHeight(), TALLEST)}px`;
  findHits();
  goToRow(line ? reader.rows.findIndex(row => row.number >= line) : reader.hits[0] ?? -1);
}

// Lists the steps whose IR has the text, with the number of lines, and gives their names.
async function searchAllSteps() {
  const wanted = needle.value, names = [], counts = new Map(), links = [];
  for (const {value: name} of wanted ? which.options : []) {
    const stored = storedName(name);
    if (stored !== undefined && !counts.has(stored))
      counts.set(stored, (await signedLines(stored)).filter(line => line[0] !== "-" && line.includes(wanted, 1)).length);
    if (needle.value !== wanted)
      return [];
    if (!counts.get(stored))
      continue;
    const link = document.createElement("a");
    link.href = readerLink(name, false);
    link.textContent = `${name === "source" ? "input.mlir" : "step " + name} (${counts.get(stored)})`;
    links.push(links.length ? ", " : "Lines that have it: ", link);
    names.push(name);
  }
  const isWhole = [...which.options].every(option => storedName(option.value) !== undefined);
  byId("hits").replaceChildren(...links, wanted && !links.length ? "No step has that text." : "",
                               wanted && !isWhole ? " Some steps are not in this page." : "");
  return names;
}

const readerLink = (name, onlyChanges) => name === "source" ? "#source" : `#${onlyChanges ? "changes" : "ir"}-${name}`;

let searched = "";

async function search(way) {
  if (needle.value !== searched) {
    searched = needle.value;
    reader.current = -1;
    const names = await searchAllSteps();
    findHits();
    if (!reader.hits.length && names.length)
      location.hash = readerLink(names[0], false);
  }
  const {hits, current} = reader;
  goToRow((way > 0 ? hits.find(hit => hit > current) ?? hits[0] : hits.findLast(hit => hit < current) ?? hits.at(-1)) ?? current);
}

if (byId("text-source"))
  which.add(new Option("input.mlir", "source"));
for (const row of document.querySelectorAll("#table tr:has([href^='#ir-'])"))
  which.add(new Option(`${row.cells[0].textContent} ${row.cells[1].textContent.slice(0, 80)}`, row.cells[0].textContent));
which.onchange = byId("only").onchange = () => location.hash = readerLink(which.value, byId("only").checked);
byId("controls").onsubmit = event => {
  event.preventDefault();
  search(1);
};
byId("back").onclick = () => search(-1);
pane.onscroll = window.onresize = draw;
