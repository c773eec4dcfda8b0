// The ledger, and the elements that both the tree and the table are made of.
// Crawled text reaches the page only through `append`, which never reads it as markup.

const { rows, shared } = JSON.parse(document.getElementById("ledger").textContent);

const entries = rows.map(([input, preview, documents, words, ...places]) => {
  const [outcome, reason, detail, foundOn, staleSince, change, omitted, warnings, due] = places.map((at) => shared[at]);
  const marks = [change, staleSince && "stale", due && "due", warnings && "warned"].filter(Boolean);
  return { input, preview, documents, outcome, reason, detail, foundOn, warnings, staleSince, due, marks, words, omitted };
});

const number = new Intl.NumberFormat("en").format;

// As in `make("p.note.wide", "text", child)`. Empty content is left out.
function make(name, ...content) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...content.filter(Boolean));
  return element;
}

function badge(kind) {
  return make(`span.badge.${kind}`, kind);
}

// An input's name. Only a web address is a link.
function place(name) {
  if (!/^https?:\/\//.test(name)) return make("span.place", name);
  return Object.assign(make("a.place", name), { href: name });
}

// What was left out of an entry, as pairs of a kind and its count.
function omissions(entry) {
  return Object.entries(JSON.parse(entry.omitted ?? "{}"));
}

function account(entry) {
  const counts = omissions(entry).map(([kind, count]) => `${kind} ${number(count)}`);
  return make("small.account", `Words kept: ${number(entry.words)}. Left out: ${counts.join(", ")}`);
}

// All that is known of an entry, but its name and outcome.
function particulars(entry) {
  const warnings = entry.warnings?.split("\n") ?? [];
  return [
    entry.reason && make("p", make("code", entry.reason), " ", entry.detail),
    ...warnings.map((warning) => make("p.warning", warning)),
    entry.preview && Object.assign(make("p.preview", entry.preview), { dir: "auto" }),
    entry.omitted && account(entry),
    entry.staleSince && make("small", `Its last good documents are kept. Stale since ${entry.staleSince}`),
    entry.due && make("p", `${entry.due}.`),
    entry.foundOn && make("small", "found on ", place(entry.foundOn)),
  ];
}
