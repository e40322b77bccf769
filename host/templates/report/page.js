// Sorts, filters and folds the table of sessions, and draws their strips. The page can be read without it.

// As in host/src/report/strip.rs.
const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const ROWS = ["look", "edit", "run"];
const FLAGS = { failed: 4, repeated: 8, looping: 16, flag: 32 };
const PAGE_LENGTH = 25;

const table = document.querySelector("table");
const [search, rule, shown, more] = ["search", "rule", "shown", "more"].map((id) => document.getElementById(id));
const sessions = [...table.tBodies];
const headers = [...table.tHead.rows[0].cells];
let length = PAGE_LENGTH;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function drawStrip(strip) {
  const rows = element("span", "rows");
  rows.append(...ROWS.map((name) => element("span", "", name)));
  const calls = element("span", "marks");
  let number = Number(strip.dataset.first);
  for (const [, prompt, letter] of strip.dataset.calls.matchAll(/(\|?)(.)/g)) {
    const mark = LETTERS.indexOf(letter);
    const flags = Object.keys(FLAGS).filter((flag) => mark & FLAGS[flag]);
    const call = element("i", [ROWS[mark % 4], ...flags, prompt && "prompt"].join(" "));
    call.title = `call ${number}`;
    if (number % 10 === 0) call.append(element("span", "", number));
    calls.append(call);
    number += 1;
  }
  // A short session's marks are drawn wider.
  calls.style.setProperty("--calls", calls.children.length);
  strip.append(rows, calls);
}

function unfold(session, isOpen) {
  const [row, detail] = session.rows;
  row.querySelector("button").setAttribute("aria-expanded", isOpen);
  detail.hidden = !isOpen;
  if (isOpen && !detail.querySelector(".legend")) {
    detail.querySelectorAll(".strip").forEach(drawStrip);
    detail.querySelector("figure").append(document.getElementById("key").content.cloneNode(true));
  }
}

function fits(session) {
  const rules = session.dataset.rules.split(" ").filter(Boolean);
  const groups = { all: true, any: rules.length > 0, unchecked: session.dataset.unchecked !== "0" };
  const hasRule = groups[rule.value] ?? rules.includes(rule.value);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const text = words.length > 0 ? session.textContent.toLowerCase() : "";
  return hasRule && words.every((word) => text.includes(word));
}

function show(newLength) {
  length = newLength;
  const fitting = [...table.tBodies].filter(fits);
  const visible = new Set(fitting.slice(0, length));
  for (const session of sessions) session.hidden = !visible.has(session);
  shown.textContent = fitting.length > 0 ? `${visible.size} of ${fitting.length} shown` : "No session fits.";
  more.hidden = visible.size === fitting.length;
  return fitting;
}

function sortBy(header) {
  const column = header.cellIndex;
  const order = header.getAttribute("aria-sort");
  // Names begin at A, and all else at the largest.
  const ascends = order ? order === "descending" : column === 0;
  for (const other of headers) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascends ? "ascending" : "descending");
  const { compare } = new Intl.Collator("en", { numeric: true });
  const key = (session) => session.rows[0].cells[column].dataset.sort ?? session.rows[0].cells[column].textContent;
  table.append(...sessions.toSorted((a, b) => (ascends ? 1 : -1) * compare(key(a), key(b))));
  show(length);
}

sessions
  .filter((session) => session.rows.length > 1)
  .forEach((session, at) => {
    unfold(session, at === 0);
    session.querySelector("button").addEventListener("click", () => unfold(session, session.rows[1].hidden));
  });
for (const header of headers) header.querySelector("button").addEventListener("click", () => sortBy(header));
for (const input of [search, rule]) input.addEventListener("input", () => show(PAGE_LENGTH));
for (const button of document.querySelectorAll("[data-rule]")) {
  button.addEventListener("click", () => {
    rule.value = button.dataset.rule;
    show(PAGE_LENGTH);
    rule.focus();
  });
}
more.addEventListener("click", () => {
  const before = length;
  // The button may be gone afterwards, so the keyboard goes on from the first new session.
  const [first] = show(length + 4 * PAGE_LENGTH)[before].rows;
  first.tabIndex = -1;
  first.focus();
});

show(PAGE_LENGTH);
