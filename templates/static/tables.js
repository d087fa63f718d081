import { searchKey, wordsOf } from "./searching.js";

const FEWEST_ROWS_TO_SORT = 6;
const PAGE = 25;
const names = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const NAMING = ["Name", "Address", "Station", "Stations"];

export function enhance(card) {
  const body = card.querySelector("tbody");
  const search = card.querySelector("input[type=search]");
  const toFirstPage = body.rows.length > 1.5 * PAGE ? paged(body, card.querySelector(".scroll")) : () => {};
  if (search) searchable(body, search, card.querySelector("output"), toFirstPage);
  if (search || body.rows.length >= FEWEST_ROWS_TO_SORT) {
    card.querySelectorAll("thead th").forEach((heading) => sortable(body, heading, toFirstPage));
  }
}

// A table that is too wide for its place becomes a list, so that no decision, reason or button is off to the side.
// A table of numbers alone is easier to compare as it is, and scrolls.
export function fit(box) {
  const table = box.querySelector("table");
  const mayBeListed = !table.matches(".stacked, .own-sheet *, .paper *") && table.querySelector(".tag, .wordy, .inline");
  const headings = [...table.tHead.rows[0].cells];
  const isTooWide = () => box.scrollWidth > box.clientWidth;
  headings.find(({ textContent }) => textContent === "Name")?.classList.add("name");
  let width = 0;
  // Another page of rows may make the table wider, though its box stays as it was.
  const observer = new ResizeObserver(() => {
    if (box.clientWidth === width && isTooWide() === box.matches(".overflows")) return;
    width = box.clientWidth;
    // Changing the box's height from inside its own observer would be reported as an error.
    requestAnimationFrame(() => {
      table.classList.remove("listed");
      if (mayBeListed && isTooWide()) list(table, headings.map(({ textContent }) => textContent));
      box.classList.toggle("overflows", isTooWide());
    });
  });
  [box, table].forEach((each) => observer.observe(each));
}

function list(table, headings) {
  const rows = [...table.tBodies[0].rows];
  const isDecision = (n) => n > 0 && rows.some(({ cells }) => cells[n]?.querySelector(":scope > .tag"));
  const decisions = [...headings.keys()].filter(isDecision);
  const kinds = headings.map((heading, n) => (n === 0 || heading === "Name" ? "who" : decisions.includes(n) ? "decision" : "detail"));
  for (const { cells } of rows) {
    for (const [n, cell] of [...cells].entries()) {
      cell.dataset.kind = kinds[n];
      if (kinds[n] === "detail" || (kinds[n] === "decision" && decisions.length > 1)) cell.dataset.label = headings[n];
    }
  }
  table.classList.add("listed");
}

const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Every row is in the page, so that searching, sorting and printing take in them all.
function paged(body, above) {
  const [back, next, place] = [make("button", { textContent: "Previous" }), make("button", { textContent: "Next" }), make("output")];
  const pager = make("div", { className: "pager" });
  let first = 0;
  function show(from) {
    const rows = [...body.rows].filter((row) => !row.hidden);
    if (from < 0 || (from > 0 && from >= rows.length)) return;
    first = from;
    rows.forEach((row, n) => row.classList.toggle("overleaf", n < first || n >= first + PAGE));
    place.value = `Rows ${Math.min(first + 1, rows.length)} to ${Math.min(first + PAGE, rows.length)} of ${rows.length}`;
    [back.ariaDisabled, next.ariaDisabled] = [first === 0, first + PAGE >= rows.length];
  }
  back.addEventListener("click", () => show(first - PAGE));
  next.addEventListener("click", () => show(first + PAGE));
  pager.append(back, next, place);
  above.after(pager);
  show(0);
  return () => show(0);
}

// Only names and decisions are searched: every reason has the words "pass mark", and numbers, in it.
function searchable(body, input, count, then) {
  const naming = [...body.parentElement.tHead.rows[0].cells].flatMap(({ textContent }, n) => (n === 0 || NAMING.includes(textContent) ? [n] : []));
  let rows;
  const described = (row) => ({
    row,
    names: naming.map((n) => searchKey(row.cells[n].textContent)).join(" "),
    decision: searchKey(row.querySelector(".tag")?.textContent ?? ""),
  });
  function filter() {
    const words = wordsOf(input.value);
    const wanted = words.join("");
    rows ??= [...body.rows].map(described);
    // Words are looked for one by one, in any order, only if nobody has them as they were typed.
    const parts = rows.some(({ names }) => names.includes(wanted)) ? [wanted] : words;
    for (const { row, names, decision } of rows) row.hidden = !parts.every((part) => names.includes(part)) && !decision.startsWith(wanted);
    const found = rows.filter(({ row }) => !row.hidden).length;
    count.value = !wanted ? "" : found ? `${found} of ${rows.length} match` : "No one matches";
    then();
  }
  input.addEventListener("input", filter);
  // After Back, the browser fills the box in again.
  addEventListener("pageshow", () => input.value && filter());
}

function sortable(body, heading, then) {
  const button = make("button", { className: "sort", textContent: heading.textContent });
  heading.replaceChildren(button);
  button.addEventListener("click", () => {
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    const cell = (row) => row.cells[heading.cellIndex];
    body.append(...[...body.rows].sort((a, b) => compare(cell(a), cell(b), direction)));
    then();
  });
}

// A missing number goes last either way: it is not a low one.
function compare(a, b, direction) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x === undefined) return direction * names.compare(a.textContent.trim(), b.textContent.trim());
  return x === "" || y === "" ? (x === "") - (y === "") : direction * (x - y);
}
