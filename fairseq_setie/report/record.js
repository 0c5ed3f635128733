// Pointing at a row or a mark of any record on the page outlines the places that belong to it.

const placesIn = (element) => Array.from(element.querySelectorAll("[data-place]"), ({ dataset }) => dataset.place);

// The row of an event's trigger stands for the whole event.
function placesOfRow(row) {
  if (!row.querySelector(".event")) return placesIn(row);
  return Array.from(row.parentElement.querySelectorAll(`[data-event="${row.dataset.event}"]`)).flatMap(placesIn);
}

function placesOfMark(mark) {
  const { place } = mark.dataset;
  const triggered = mark.closest(".setie").querySelectorAll(`li:has(.event):has([data-place="${place}"])`);
  return [place, ...Array.from(triggered).flatMap(placesOfRow)];
}

document.addEventListener("mouseover", ({ target }) => {
  for (const element of document.querySelectorAll(".setie .lit")) element.classList.remove("lit");
  const pointed = target.closest(".setie :is(li, mark[data-place])");
  if (!pointed) return;
  const places = new Set(pointed.matches("li") ? placesOfRow(pointed) : placesOfMark(pointed));
  for (const element of pointed.closest(".setie").querySelectorAll("[data-place]")) {
    element.classList.toggle("lit", places.has(element.dataset.place));
  }
});
