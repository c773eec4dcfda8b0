// The tree of sites and folders. A branch is worked out only when it is opened.

const GRAVEST_FIRST = ["failed", "missing", "loaded", "unchanged", "duplicate", "skipped"];
const BRANCHES_AT_ONCE = 50;
const byName = new Intl.Collator("en", { numeric: true }).compare;

// Where the part of a name that begins at `start` ends. A URL's origin is one part, and a query is not cut.
function endOfPart(name, start) {
  const isUrl = /^https?:\/\//.test(name);
  const part = isUrl ? (start ? /[^/?]*\//y : /.*?\/\/[^/]*\//y) : /[^/\\]*[/\\]/y;
  part.lastIndex = start;
  return part.test(name) ? part.lastIndex : name.length;
}

function partsOf(members, start) {
  const groups = new Map();
  for (const entry of members) {
    const part = entry.input.slice(start, endOfPart(entry.input, start));
    if (groups.has(part)) groups.get(part).push(entry);
    else groups.set(part, [entry]);
  }
  return groups;
}

function countOutcomes(members) {
  const counts = {};
  for (const { outcome } of members) counts[outcome] = (counts[outcome] ?? 0) + 1;
  return counts;
}

// A folder that holds only one other is joined with it.
function endOfSharedParts(members, end) {
  const first = members[0].input;
  for (let next; (next = endOfPart(first, end)) > end; end = next) {
    const prefix = first.slice(0, next);
    const sharesIt = ({ input }) => input.startsWith(prefix) && endOfPart(input, end) === next;
    if (!members.every(sharesIt)) break;
  }
  return end;
}

// What went wrong comes first, then folders, then single inputs.
function branchesOf(members, start) {
  const branches = [...partsOf(members, start)].map(([part, held]) => {
    const counts = countOutcomes(held);
    const trouble = counts.failed ? 0 : counts.missing ? 1 : 2;
    return { part, held, counts, trouble, start };
  });
  const isFolder = ({ held }) => held.length > 1;
  return branches.sort((a, b) => a.trouble - b.trouble || isFolder(b) - isFolder(a) || byName(a.part, b.part));
}

function disclosure(summary, fill) {
  const details = make("details", summary);
  details.addEventListener("toggle", () => details.append(fill()), { once: true });
  return details;
}

function leaf(entry, start) {
  const name = make("span.name", entry.input.slice(start) || "(its own page)");
  const summary = make("summary", name, entry.reason && make("code", entry.reason), badge(entry.outcome));
  return disclosure(summary, () => make("div.particulars", place(entry.input), ...particulars(entry)));
}

function folder(name, members, end, counts = countOutcomes(members)) {
  const outcomes = GRAVEST_FIRST.filter((outcome) => counts[outcome]);
  const bar = make("span.bar");
  const tally = make("span.tally");
  for (const outcome of outcomes) {
    bar.appendChild(make(`span.${outcome}`)).style.flexGrow = counts[outcome];
    const count = tally.appendChild(badge(outcome, number(counts[outcome])));
    count.append(make("span.spoken", ` ${outcome}`));
    count.title = outcome;
  }
  const summary = make("summary", make("b.name", name), tally, bar);
  return disclosure(summary, () => listOf(branchesOf(members, end)));
}

function branch({ part, held, counts, start }) {
  if (held.length === 1) return leaf(held[0], start);
  const end = endOfSharedParts(held, start + part.length);
  return folder(held[0].input.slice(start, end), held, end, counts);
}

function listOf(branches) {
  const more = make("button");
  const list = make("div.branches", more);
  let shown = 0;
  const extend = () => {
    const added = branches.slice(shown, (shown += BRANCHES_AT_ONCE)).map(branch);
    more.before(...added);
    more.textContent = `Show more (${number(branches.length - shown)} left)`;
    more.hidden = shown >= branches.length;
    return added[0];
  };
  more.addEventListener("click", () => extend().firstChild.focus());
  extend();
  return list;
}

function plantTree(root) {
  // A site links to many others, which would bury it.
  const isOutside = ({ reason }) => reason === "out-of-scope";
  const outside = entries.filter(isOutside);
  const sources = branchesOf(entries.filter((entry) => !isOutside(entry)), 0);
  root.append(listOf(sources));
  if (sources.length === 1 && sources[0].held.length > 1) root.querySelector("details").open = true;
  if (outside.length) root.append(folder("Links out of scope", outside, 0));
}

plantTree(document.querySelector(".tree"));
