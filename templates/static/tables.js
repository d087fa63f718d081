const FEWEST_ROWS_TO_SORT = 6;
const PAGE = 25;
const names = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").trim().toLowerCase();

export function enhance(card) {
  const body = card.querySelector("tbody");
  const search = card.querySelector("input[type=search]");
  const toFirstPage = body.rows.length > 1.5 * PAGE ? paged(body, card.querySelector(".scroll")) : () => {};
  if (search) searchable(body, search, card.querySelector("output"), toFirstPage);
  if (search || body.rows.length >= FEWEST_ROWS_TO_SORT) {
    card.querySelectorAll("thead th").forEach((heading) => sortable(body, heading, toFirstPage));
  }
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
  const rows = [...body.rows].map((row) => ({
    row,
    name: plain(row.cells[0].textContent),
    decision: plain(row.querySelector(".tag")?.textContent ?? ""),
  }));
  function filter() {
    const wanted = plain(input.value);
    for (const { row, name, decision } of rows) row.hidden = !name.includes(wanted) && !decision.startsWith(wanted);
    const found = rows.filter(({ row }) => !row.hidden).length;
    count.value = !wanted ? "" : found ? `${found} of ${rows.length} match` : "No one matches";
    then();
  }
  input.addEventListener("input", filter);
  filter();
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
