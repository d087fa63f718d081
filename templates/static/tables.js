const FEWEST_ROWS_TO_SORT = 6;
const names = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").trim().toLowerCase();

export function enhance(card) {
  const body = card.querySelector("tbody");
  const search = card.querySelector("input[type=search]");
  if (search) searchable(body, search, card.querySelector("output"));
  if (search || body.rows.length >= FEWEST_ROWS_TO_SORT) {
    card.querySelectorAll("thead th").forEach((heading) => sortable(body, heading));
  }
}

// Only names and decisions are searched: every reason has the words "pass mark", and numbers, in it.
function searchable(body, input, count) {
  const rows = [...body.rows].map((row) => ({
    row,
    name: plain(row.cells[0].textContent),
    decision: plain(row.querySelector(".tag")?.textContent ?? ""),
  }));
  function filter() {
    const wanted = plain(input.value);
    for (const { row, name, decision } of rows) row.hidden = !name.includes(wanted) && !decision.startsWith(wanted);
    const shown = rows.filter(({ row }) => !row.hidden).length;
    count.value = shown ? `${shown} of ${rows.length} shown` : "No one matches";
  }
  input.addEventListener("input", filter);
  filter();
}

function sortable(body, heading) {
  const button = Object.assign(document.createElement("button"), { className: "sort", textContent: heading.textContent });
  heading.replaceChildren(button);
  button.addEventListener("click", () => {
    const direction = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = direction > 0 ? "ascending" : "descending";
    const cell = (row) => row.cells[heading.cellIndex];
    for (const row of [...body.rows].sort((a, b) => compare(cell(a), cell(b), direction))) body.append(row);
  });
}

// A missing number goes last either way: it is not a low one.
function compare(a, b, direction) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x === undefined) return direction * names.compare(a.textContent.trim(), b.textContent.trim());
  return x === "" || y === "" ? (x === "") - (y === "") : direction * (x - y);
}
