"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const [support, confidence] = document.querySelectorAll("#controls input");
const search = document.getElementById("search");
// A row is printed with commas and quotes, which need not be part of any name.
const searched = () => search.value.toLowerCase().split(/[\s,"]+/).filter(Boolean);
const folded = data.names.map((name) => name.toLowerCase());
const counted = (n) => n.toLocaleString("en");

// Text goes in as text nodes alone, so a name is never read as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const tables = Object.entries(data.tables).map(([name, table]) => ({
  ...table, name, shown: data.step,
  by: table.measures.indexOf(table.sorted[0]), rising: table.sorted[1],
}));
const valueOf = (table, row, measure) => row[1][table.measures.indexOf(measure)] ?? 1;
const valuesOf = (measure) => tables.flatMap((t) => t.rows.map((row) => valueOf(t, row, measure)));

// The support slider stops at each count that some row has.
const counts = [...new Set(valuesOf("count"))].sort((a, b) => a - b);
support.max = Math.max(counts.length - 1, 0);
confidence.min = Math.floor(100 * valuesOf("confidence").reduce((a, b) => Math.min(a, b), 1));
support.value = confidence.value = 0;

function passing(table) {
  const words = searched();
  const [fewest, weakest] = [counts[support.value], confidence.value / 100];
  const rows = table.rows.filter((row) =>
    valueOf(table, row, "count") >= fewest && valueOf(table, row, "confidence") >= weakest &&
    words.every((word) => row[0].flat().some((id) => folded[id].includes(word))));
  return rows.sort((a, b) => (a[1][table.by] - b[1][table.by]) * (table.rising ? 1 : -1));
}

function heading(table, [text, title], at) {
  const onclick = () => {
    Object.assign(table, { by: at, rising: table.by === at && !table.rising });
    draw(table);
    document.querySelectorAll(`#${table.name} th button`)[at].focus();
  };
  const ariaSort = table.by !== at ? "none" : table.rising ? "ascending" : "descending";
  return element("th", { ariaSort }, element("button", { title, onclick }, text));
}

function line([sides, , texts]) {
  const names = (ids) => ids.flatMap((id) => [", ", element("bdi", {}, data.names[id])]).slice(1);
  return element("tr", {},
    ...sides.map((ids) => element("td", { className: "items" }, ...names(ids))),
    ...texts.map((text) => element("td", {}, text)));
}

function draw(table) {
  if (!table.rows.length) return;
  const rows = passing(table), shown = rows.slice(0, table.shown);
  const head = element("tr", {},
    ...table.sides.map((side) => element("th", { className: "items" }, side)),
    ...table.columns.map((column, at) => heading(table, column, at)));
  const onclick = () => { table.shown *= 4; draw(table); };
  document.querySelector(`#${table.name} .rows`).replaceChildren(
    element("table", { className: "live" },
      element("thead", {}, head), element("tbody", {}, ...shown.map(line))),
    element("p", { className: "muted count" }, `${counted(shown.length)} of ${counted(rows.length)} shown `,
      element("button", { onclick, hidden: shown.length === rows.length }, "Show more")));
}

function update() {
  const count = counts[support.value] ?? 0, share = (100 * count / data.baskets).toPrecision(3);
  support.nextElementSibling.value = support.ariaValueText = `${counted(count)}+ ${data.unit} (${share}%)`;
  confidence.nextElementSibling.value = `${confidence.value}% or more`;
  tables.forEach(draw);
  for (const finding of document.querySelectorAll(".fim-finding, .fim-sentence, .fim-card")) {
    const names = [...finding.querySelectorAll(":is(summary, .fim-sentence, .fim-card) [dir=auto]")];
    const text = names.map((name) => name.textContent).join(" ").toLowerCase();
    finding.classList.toggle("unmatched", !searched().every((word) => text.includes(word)));
  }
}

Object.assign(document.getElementById("controls"), { hidden: !counts.length, oninput: update });
Object.assign(document.getElementById("searching"), { hidden: false, oninput: update });
update();
