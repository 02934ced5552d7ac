import { $, call, element, highlighted } from "./shared.js";

const SHOWN = 8, TRENDS = 12;
const ACTIONS = { a: "accept", s: "keep", d: "drop" };

const { rows, labels, decisions } = await (await call("rows")).json();
const trendOf = (row) => row.suggested && `${row.label} → ${row.suggested}`;
const isOpen = (row) => !decisions[row.key];
let listed = rows, at = Math.max(0, rows.findIndex(isOpen)), relabelsTrend = false;

// Keys may come faster than the server answers, and each must act on the row after the last.
let queue = Promise.resolve();
function inTurn(step) {
  queue = queue.then(step).then(() => "", (error) => error.message).then((message) => {
    $("error").textContent = message;
    draw();
  });
}

function outcome(decision) {
  return decision ? ` ✓ ${[decision.action, decision.label].filter(Boolean).join(": ")}` : "";
}

function item(isCurrent, onClick, ...children) {
  const made = element("li", "", ...children);
  if (isCurrent) made.setAttribute("aria-current", "true");
  made.onclick = () => inTurn(onClick);
  return made;
}

function draw() {
  const first = Math.max(0, at - 2), counts = new Map();
  $("rows").replaceChildren(...listed.slice(first, first + SHOWN).map((row, offset) => {
    const sure = row.confidence ? ` (${Math.round(100 * parseFloat(row.confidence.replace(",", ".")))}%)` : "";
    const made = item(first + offset === at, () => { at = first + offset; },
      element("div", "", ...highlighted(row.text ?? "", row.explanation)),
      element("div", "quiet", (trendOf(row) ?? row.label ?? "") + sure, element("b", "", outcome(decisions[row.key]))));
    made.classList.toggle("done", !isOpen(row));
    return made;
  }));
  for (const trend of rows.filter(isOpen).map(trendOf).filter(Boolean)) counts.set(trend, (counts.get(trend) ?? 0) + 1);
  $("trends").replaceChildren(...[...counts].sort((a, b) => b[1] - a[1]).slice(0, TRENDS).map(([trend, count]) =>
    item(listed !== rows && trend === trendOf(listed[0]), () => narrow(trend), `${count}: ${trend}`)));
  $("progress").textContent = `${rows.length - rows.filter(isOpen).length} of ${rows.length} decided`;
}

function narrow(trend) {
  const current = listed[at];
  listed = trend ? rows.filter((row) => trendOf(row) === trend) : rows;
  at = Math.max(0, listed.includes(current) ? listed.indexOf(current) : listed.findIndex(isOpen));
}

async function decide(action, wholeTrend, label) {
  const current = listed[at], trend = wholeTrend && trendOf(current);
  const chosen = rows.filter((row) => row === current || (trend && trendOf(row) === trend && isOpen(row)));
  const response = await call("decide", { keys: chosen.map((row) => row.key), action, label });
  Object.assign(decisions, await response.json());
  if (!listed.some(isOpen)) narrow(null);
  const next = listed.findIndex((row, place) => place > at && isOpen(row));
  at = [next, listed.findIndex(isOpen), at].find((place) => place >= 0);
}

async function undo() {
  const changed = await (await call("undo", {})).json();
  Object.assign(decisions, changed);
  if (!listed.some((row) => row.key in changed)) listed = rows;
  at = listed.findIndex((row) => row.key in changed);
}

function press(key, shift) {
  const move = { j: 1, arrowdown: 1, k: -1, arrowup: -1 }[key];
  if (!rows.length) return false;
  if (move) inTurn(() => { at = Math.min(listed.length - 1, Math.max(0, at + move)); });
  else if (Object.hasOwn(ACTIONS, key)) inTurn(() => decide(ACTIONS[key], shift));
  else if (key === "u") inTurn(undo);
  else if (key === "t") inTurn(() => narrow(listed === rows && trendOf(listed[at])));
  else if (key === "r") {
    relabelsTrend = shift;
    $("relabel").hidden = false;
    $("label").focus();
  } else return false;
  return true;
}

function closeForm() {
  $("relabel").reset();
  $("label").blur();
  $("relabel").hidden = true;
}

$("relabel").onsubmit = (event) => {
  event.preventDefault();
  const typed = $("label").value.trim(), plain = typed.toLowerCase(), wholeTrend = relabelsTrend;
  const fitting = labels.filter((label) => label.toLowerCase().includes(plain));
  const known = fitting.find((label) => label.toLowerCase() === plain) ?? (fitting.length === 1 ? fitting[0] : null);
  if (!typed || (!known && !confirm(`"${typed}" is not a label in this audit. Use it?`))) return;
  closeForm();
  inTurn(() => decide("relabel", wholeTrend, known ?? typed));
};
document.onkeydown = (event) => {
  if (event.key === "Escape") closeForm();
  if (event.target === $("label") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (press(event.key.toLowerCase(), event.shiftKey)) event.preventDefault();
};
for (const button of $("actions").children) button.onclick = (event) => press(button.dataset.key, event.shiftKey);
$("labels").append(...labels.map((label) => new Option(label, label)));
draw();
