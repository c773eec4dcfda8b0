// The table of inputs: filtered in memory, and shown a page at a time.

const PAGE_SIZE = 25;
const inputs = document.getElementById("inputs");
const filters = inputs.querySelector("form");
const [previous, next] = inputs.querySelectorAll("[data-step]");
let matches = entries;
let first = 0;

function hasText(entry, pattern) {
  const texts = [entry.input, entry.preview, entry.reason, entry.detail, entry.warnings];
  return texts.some((text) => text && pattern.test(text));
}

function applyFilters() {
  const { search, outcome, reason, mark, kind } = Object.fromEntries(new FormData(filters));
  const words = search.match(/\S+/g) ?? [];
  const patterns = words.map((word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "i"));
  matches = entries.filter(
    (entry) =>
      (!outcome || entry.outcome === outcome) &&
      (!reason || entry.reason === reason) &&
      (!mark || entry.marks.includes(mark)) &&
      (!kind || omissions(entry).some(([name]) => name === kind)) &&
      patterns.every((pattern) => hasText(entry, pattern)),
  );
  showPage(0);
}

function rowOf(entry) {
  return make(
    "tr",
    make("td", badge(entry.outcome), ...entry.marks.map((mark) => badge(mark))),
    make("td.particulars", place(entry.input), ...particulars(entry)),
    make("td", entry.documents && number(entry.documents)),
  );
}

function showPage(start) {
  first = start;
  const page = matches.slice(first, first + PAGE_SIZE);
  const range = `${number(first + 1)}–${number(first + page.length)} of ${number(matches.length)}`;
  inputs.querySelector("tbody").replaceChildren(...page.map(rowOf));
  inputs.querySelector("[role=status]").textContent = page.length ? range : "No input matches";
  // Not `disabled`, which would take the keyboard's focus away on the last page.
  previous.setAttribute("aria-disabled", first === 0);
  next.setAttribute("aria-disabled", first + PAGE_SIZE >= matches.length);
}

function setFilters(values) {
  for (const field of filters.querySelectorAll("[name]")) field.value = values[field.name] ?? "";
  applyFilters();
}

for (const button of [previous, next]) {
  button.addEventListener("click", () => {
    if (button.getAttribute("aria-disabled") === "false") showPage(first + button.dataset.step * PAGE_SIZE);
  });
}
for (const link of document.querySelectorAll("a.show")) {
  link.addEventListener("click", () => setFilters(link.dataset));
}
filters.addEventListener("input", applyFilters);
filters.addEventListener("reset", () => setFilters({}));
filters.addEventListener("submit", (event) => event.preventDefault());
applyFilters();
