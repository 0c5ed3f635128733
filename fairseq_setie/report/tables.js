// Sorting a table by a column. Names first sort upwards and numbers downwards; a second click reverses that.

const byName = new Intl.Collator("en", { numeric: true }).compare;
const byNumber = (one, other) => (Number(one) || 0) - (Number(other) || 0);

function sort(heading) {
  const column = heading.cellIndex;
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : column === 0;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";

  const body = heading.closest("table").tBodies[0];
  const compare = (...rows) => (column ? byNumber : byName)(...rows.map(({ cells }) => cells[column].textContent));
  body.append(...Array.from(body.rows).sort((one, other) => (ascending ? compare(one, other) : compare(other, one))));
}

for (const heading of document.querySelectorAll(".sortable thead th:not(.summary th:last-child)")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sort(heading));
  heading.append(button);
}
