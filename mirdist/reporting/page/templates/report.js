"use strict";

const ROWS_A_PAGE = 15, NAMES_A_CELL = 6, LONG_TEXT = 40;
const collator = new Intl.Collator("en", { numeric: true });

// Values enter the page only as text nodes, never as markup.
function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function worded(value, { decimals }) {
  if (Array.isArray(value)) return value.join("\n");
  if (typeof value !== "number") return value ?? "";
  if (decimals !== null) return value.toFixed(decimals);
  return value !== 0 && Math.abs(value) < 1e-3 ? value.toExponential() : String(value);
}

function matches(name, words) {
  return words.some((word) => name.toLowerCase().includes(word));
}

// Names that match the search come first, so that it is plain why a row was found.
function fillList(cell, names, words, most) {
  const ordered = [...names].sort((a, b) => matches(b, words) - matches(a, words));
  cell.replaceChildren();
  ordered.slice(0, most).forEach((name, at) => {
    add(cell, "span", at < names.length - 1 ? `${name},` : name, "name");
    cell.append(" ");
  });
  if (names.length > most) {
    add(cell, "button", `+${names.length - most} more`).onclick = () => {
      cell.className = "long";
      fillList(cell, names, words, Infinity);
    };
  }
}

function compare(a, b) {
  if (Array.isArray(a)) return a.length - b.length || collator.compare(a[0], b[0]);
  return typeof a === "number" ? a - b : collator.compare(a, b);
}

function setUpTable(box, { columns, rows }) {
  const search = box.querySelector("input"), body = box.querySelector("tbody");
  const [previous, next] = box.querySelectorAll(".pager button");
  const texts = new Map(rows.map((row) => [
    row, row.map((value, at) => worded(value, columns[at])).join("\n").toLowerCase(),
  ]));
  let sorted = rows, page = 0;

  function show() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const found = sorted.filter((row) => words.every((word) => texts.get(row).includes(word)));
    const first = page * ROWS_A_PAGE, last = Math.min(first + ROWS_A_PAGE, found.length);
    body.replaceChildren();
    for (const row of found.slice(first, last)) {
      const line = add(body, "tr");
      row.forEach((value, at) => {
        const text = worded(value, columns[at]), isList = Array.isArray(value);
        const kind = columns[at].numeric ? "number" : text.length > LONG_TEXT ? "long" : "";
        const cell = add(line, "td", isList ? "" : text, kind);
        if (isList) fillList(cell, value, words, NAMES_A_CELL);
      });
    }
    box.querySelector("[role=status]").textContent = found.length
      ? `${first + 1} to ${last} of ${found.length.toLocaleString("en")}` : "No row matches";
    previous.disabled = page === 0;
    next.disabled = last === found.length;
    previous.hidden = next.hidden = found.length <= ROWS_A_PAGE;
  }

  function sortBy(at, heading) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const filled = rows.filter((row) => row[at] !== null).sort((a, b) => sign * compare(a[at], b[at]));
    sorted = filled.concat(rows.filter((row) => row[at] === null));
    page = 0;
    show();
  }

  const header = add(box.querySelector("thead"), "tr");
  columns.forEach((column, at) => {
    const heading = add(header, "th", "", column.numeric ? "number" : "");
    Object.assign(heading, { scope: "col", title: column.meaning });
    const button = add(heading, "button");
    const [start, ...rest] = column.name.split(/(?<=.{4}_)/);
    button.append(start, ...rest.flatMap((part) => [document.createElement("wbr"), part]));
    button.onclick = () => sortBy(at, heading);
  });
  search.oninput = () => { page = 0; show(); };
  previous.onclick = () => { page -= 1; show(); };
  next.onclick = () => { page += 1; show(); };
  show();
}

const tables = JSON.parse(document.getElementById("rows").textContent);
for (const box of document.querySelectorAll("[data-table]")) setUpTable(box, tables[box.dataset.table]);

for (const figure of document.querySelectorAll("figure")) {
  Object.assign(figure.querySelector("a"), { href: figure.querySelector("img").src, hidden: false });
}

const copy = document.getElementById("copy");
copy.hidden = !navigator.clipboard;
copy.onclick = () => navigator.clipboard.writeText(document.getElementById("paragraph").innerText).then(
  () => { copy.textContent = "Copied"; },
  () => { copy.textContent = "The browser refused; select the text instead"; },
);
