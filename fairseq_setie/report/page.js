// Filtering and paging. The address holds the whole state: the controls and links change it, and `render` shows it.
// Records arrive already drawn, each as the text of a noscript element.

const PAGE_SIZE = 25;
const OUTCOMES = { hit: ["hit", "hits"], miss: ["miss", "misses"], "false-positive": ["false positive", "false positives"] };
const TYPED = ["search", "least", "most"];
const NOT_FACETS = [...TYPED, "page", "record"];

const [form, list, chips, clear, index] = ["filters", "records", "chips", "clear", "index"].map((id) => document.getElementById(id));
const controls = form.elements;
const menus = form.querySelectorAll("select");

const fold = (text) => text.normalize("NFC").toLowerCase();
const counted = (count, one, many) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const pairsOf = (option) => Array.from(new URLSearchParams(option.value));
const address = () => new URLSearchParams(location.hash.slice(1));

const facets = JSON.parse(index.dataset.facets);
const records = Array.from(document.querySelectorAll("noscript"), (stored, position) => ({
  stored,
  number: String(position + 1),
  searched: fold(`${stored.dataset.id}\n${stored.dataset.text}`),
  findings: JSON.parse(stored.dataset.findings).map(([score, ...numbers]) => ({ score, facets: numbers.map((n) => facets[n]) })),
}));

// A test of whether a finding has the facet `name` with one of `values`.
const having = (name, values) => (finding) => finding.facets.some(([key, value]) => key === name && values.includes(value));
const bounded = (state) => Boolean(state.get("least") || state.get("most"));

function findingTests(state) {
  const names = Array.from(new Set(state.keys())).filter((name) => !NOT_FACETS.includes(name));
  const [least, most] = [Number(state.get("least") || -Infinity), Number(state.get("most") || Infinity)];
  const inBounds = ({ score }) => score === null || (least <= score && score <= most);
  return [...names.map((name) => having(name, state.getAll(name))), ...(bounded(state) ? [inBounds] : [])];
}

function render() {
  const state = address();
  const tests = findingTests(state);
  const wanted = (finding) => tests.every((test) => test(finding));
  const query = fold(state.get("search")?.trim() ?? "");
  const selected = records
    .filter(({ number }) => !state.has("record") || state.has("record", number))
    .filter(({ searched, findings }) => searched.includes(query) && (!tests.length || findings.some(wanted)));

  const pages = Math.max(1, Math.ceil(selected.length / PAGE_SIZE));
  const page = Math.min(Math.max(1, parseInt(state.get("page")) || 1), pages);
  controls.page.value = page;
  controls.pages.value = pages;
  controls.previous.disabled = page === 1;
  controls.next.disabled = page === pages;
  controls.status.value = status(selected, selected.flatMap(({ findings }) => findings.filter(wanted)), bounded(state));
  showFilters(state);
  const chosen = (finding) => tests.length > 0 && wanted(finding);
  list.replaceChildren(...selected.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map((record) => draw(record, chosen)));
}

function status(selected, findings, withBounds) {
  const parts = [`${selected.length.toLocaleString("en")} of ${counted(records.length, "record", "records")}`];
  for (const [outcome, words] of Object.entries(OUTCOMES)) {
    const count = findings.filter(having("outcome", [outcome])).length;
    if (count) parts.push(counted(count, ...words));
  }
  const unbounded = withBounds ? findings.filter(({ score }) => score === null).length : 0;
  if (unbounded) parts.push(`${counted(unbounded, "row has no confidence and is", "rows have no confidence and are")} kept`);
  return parts.join(" · ");
}

// Sets the controls. Each filter that none of them can show becomes a link that removes it.
function showFilters(state) {
  const rest = new URLSearchParams(state);
  rest.delete("page");
  clear.hidden = !rest.size;
  for (const name of TYPED) {
    const value = state.get(name) ?? "";
    if (controls[name].value !== value) controls[name].value = value;
    rest.delete(name);
  }
  const alone = ([name, value]) => state.has(name, value) && state.getAll(name).length === 1;
  for (const menu of menus) {
    const option = Array.from(menu.options).findLast((each) => pairsOf(each).every(alone));
    option.selected = true;
    for (const [name] of pairsOf(option)) rest.delete(name);
  }
  chips.replaceChildren(...Array.from(new Set(rest.keys()), (name) => chip(state, name)));
}

function chip(state, name) {
  const values = state.getAll(name).map((value) => value || "(none)");
  const title = name.replace(/^(gold|predicted)\./, "$1 ").replace(/^(argument|attribute)\./, "");
  const link = linkTo(without(state, [name, "page"]), `${title}: ${values.join(" or ")}`);
  link.title = "Remove this filter";
  return link;
}

function draw({ stored, number, findings }, chosen) {
  const card = document.createRange().createContextualFragment(stored.textContent);
  card.querySelector("header").replaceChildren(linkTo(`record=${number}`, stored.dataset.id || `record ${number}`));
  for (const row of card.querySelectorAll("[data-finding]")) row.classList.toggle("chosen", chosen(findings[row.dataset.finding]));
  return card;
}

const linkTo = (state, textContent) => Object.assign(document.createElement("a"), { href: `#${state}`, textContent });
const without = (state, names) => new URLSearchParams(Array.from(state).filter(([name]) => !names.includes(name)));

// Replaces the parameters called `names` with `pairs`. Typing adds no step to the history.
function change(names, pairs, { typing = false } = {}) {
  const state = without(address(), [...names, "page", "record"]);
  for (const [name, value] of pairs) state.append(name, value);
  history[typing ? "replaceState" : "pushState"](null, "", `#${state}`);
  render();
  const covered = form.querySelector("nav").getBoundingClientRect().bottom - list.getBoundingClientRect().top;
  if (covered > 0) scrollBy(0, -covered);
}

// Where the form sticks to the window, its place is found from what comes before it. Elsewhere it has no box.
function scrollToRecords() {
  const passed = form.offsetHeight ? form.previousElementSibling : form.firstElementChild;
  scrollBy(0, passed.getBoundingClientRect().bottom);
}

const turnTo = (page) => change([], [["page", page]]);

for (const name of TYPED) {
  const control = controls[name];
  control.addEventListener("input", () => change([name], control.value ? [[name, control.value]] : [], { typing: true }));
}
for (const menu of menus) {
  const names = Array.from(menu.options).flatMap(pairsOf).map(([name]) => name);
  menu.addEventListener("change", () => change(names, pairsOf(menu)));
}
controls.page.addEventListener("change", () => turnTo(controls.page.value));
controls.previous.addEventListener("click", () => turnTo(Number(controls.page.value) - 1));
controls.next.addEventListener("click", () => turnTo(Number(controls.page.value) + 1));
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  render();
  scrollToRecords();
});
addEventListener("popstate", render);

form.hidden = false;
render();
if (location.hash) scrollToRecords();
