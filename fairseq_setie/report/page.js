// Filtering and paging. Records arrive already drawn, each as the text of a noscript element.

const PAGE_SIZE = 25;
const OUTCOMES = { hit: ["hit", "hits"], miss: ["miss", "misses"], "false-positive": ["false positive", "false positives"] };

const form = document.getElementById("filters");
const list = document.getElementById("records");
const controls = form.elements;

const fold = (text) => text.normalize("NFC").toLowerCase();
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

const records = Array.from(document.querySelectorAll("noscript"), (stored) => ({
  stored,
  searched: fold(`${stored.dataset.id}\n${stored.dataset.text}`),
  findings: JSON.parse(stored.dataset.findings).map(([label, outcome, score]) => ({ label, outcome, score })),
}));

let selected, wanted;

function findingTests() {
  const [labels, outcomes] = [controls.label, controls.outcome].map(({ value }) => new Set(value.split(" ")));
  const [least, most] = [controls.least.value, controls.most.value];
  return [
    controls.label.value && (({ label }) => labels.has(String(label))),
    controls.outcome.value && (({ outcome }) => outcomes.has(outcome)),
    least && (({ score }) => score !== null && score >= Number(least)),
    most && (({ score }) => score !== null && score <= Number(most)),
  ].filter(Boolean);
}

function filter() {
  const tests = findingTests();
  const query = fold(controls.search.value.trim());
  wanted = (finding) => tests.every((test) => test(finding));
  selected = records.filter(({ searched, findings }) => searched.includes(query) && (!tests.length || findings.some(wanted)));
  controls.status.value = status();
  show(1);
}

function status() {
  const findings = selected.flatMap((record) => record.findings.filter(wanted));
  const outcomes = Object.entries(OUTCOMES).flatMap(([name, words]) => {
    const count = findings.filter(({ outcome }) => outcome === name).length;
    return count ? [counted(count, ...words)] : [];
  });
  const share = `${selected.length.toLocaleString("en")} of ${counted(records.length, "record", "records")}`;
  return [share, ...outcomes].join(" · ");
}

function show(asked) {
  const pages = Math.max(1, Math.ceil(selected.length / PAGE_SIZE));
  const page = Math.min(Math.max(1, Math.floor(asked)), pages);
  controls.page.value = page;
  controls.pages.value = pages;
  controls.previous.disabled = page === 1;
  controls.next.disabled = page === pages;
  list.replaceChildren(...selected.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(draw));
  const hiddenByForm = form.getBoundingClientRect().bottom - list.getBoundingClientRect().top;
  if (hiddenByForm > 0) scrollBy(0, -hiddenByForm);
}

function draw({ stored, findings }) {
  const card = document.createRange().createContextualFragment(stored.textContent);
  for (const row of card.querySelectorAll("[data-finding]")) {
    row.classList.toggle("faded", !wanted(findings[row.dataset.finding]));
  }
  return card;
}

function light({ target }) {
  for (const element of list.querySelectorAll(".lit")) element.classList.remove("lit");
  const pointed = target.closest("li, mark");
  if (!pointed) return;
  for (const { dataset } of pointed.matches("li") ? pointed.querySelectorAll("[data-place]") : [pointed]) {
    const same = pointed.closest("article").querySelectorAll(`[data-place="${dataset.place}"]`);
    for (const element of same) element.classList.add("lit");
  }
}

form.addEventListener("input", ({ target }) => target === controls.page || filter());
form.addEventListener("submit", (event) => event.preventDefault());
controls.page.addEventListener("change", () => show(Number(controls.page.value)));
controls.previous.addEventListener("click", () => show(Number(controls.page.value) - 1));
controls.next.addEventListener("click", () => show(Number(controls.page.value) + 1));
list.addEventListener("mouseover", light);
form.hidden = false;
filter();
