// Finds the rows that a list has dropped as it moved on, by comparing two copies of the page.

// The rows that have been put back into a copy, and the boxes around them.
const restored = new WeakSet(), holders = new WeakSet();
// Whether the page is where it was at the earlier copy, and whether its figures have changed even so.
let isStill = true, ticks = false;

const rowsOf = box => [...box.children]
  .map(node => ({node, tag: node.localName, text: node.textContent.trim()})).filter(row => row.text);

function unmatched(rows, others) {
  const counts = new Map();
  for (const {text} of others) counts.set(text, (counts.get(text) ?? 0) + 1);
  return rows.filter(({text}) => counts.set(text, (counts.get(text) ?? 0) - 1).get(text) < 0);
}

// The first run of rows that are gone, if the row after them has moved up. `skipped` rows only changed.
function pushedOut(old, now, gone, skipped) {
  const isGone = new Set(gone), start = old.indexOf(gone[0]) + skipped;
  const end = old.findIndex((row, index) => index >= start && !isGone.has(row));
  const hasMovedUp = end > start && now[start]?.text === old[end].text;
  return hasMovedUp && (end > start + 1 || old[start].tag === old[end].tag) ? old.slice(start, end) : null;
}

const wordsOf = row => new Set(row?.text.match(/\p{L}+|\d+/gu));
const sizeOf = texts => texts.join('').length;

// How many rows were only written anew: the row in their place has the words that set them apart.
function countRewritten(gone, fresh) {
  const words = gone.map(wordsOf), counts = new Map();
  for (const row of words) for (const word of row) counts.set(word, (counts.get(word) ?? 0) + 1);
  return gone.filter(({node}, at) => {
    const own = [...words[at]].filter(word => counts.get(word) === 1), now = wordsOf(fresh[at]);
    return holders.has(node) || 2 * sizeOf(own.filter(word => now.has(word))) > sizeOf(own);
  }).length;
}

// All that are gone, if they are rows of one list, and not columns that have grown or prices that tick.
function replaced(gone, fresh) {
  const texts = gone.map(row => row.text), size = sizeOf(texts);
  const areRows = new Set(texts).size > 1 && texts.every(text => text.length < 0.7 * size);
  if (!areRows || 2 * countRewritten(gone, fresh) >= gone.length) return null;
  const differInFigures = gone.every(({text}, at) => lettersIn(text) === lettersIn(fresh[at]?.text ?? ''));
  if (differInFigures && (ticks ||= isStill)) return null;
  // A button or a notice at the end is no row.
  const last = gone.at(-1);
  const rows = gone.some(row => row !== last && row.tag === last.tag) ? gone : gone.slice(0, -1);
  return rows.length > 1 ? rows : null;
}

// Each box of `current` that lacks rows of `earlier`: the rows, their place, and whether any has just gone.
function gaps(earlier, current) {
  const all = rowsOf(earlier), old = all.filter(row => !restored.has(row.node)), now = rowsOf(current);
  // From the end, so that of two equal rows it is the first that has gone.
  const gone = unmatched(old.toReversed(), now).reverse(), fresh = unmatched(now, old);
  const lost = new Set(
    gone.length ? pushedOut(old, now, gone, 0) ?? replaced(gone, fresh) ?? pushedOut(old, now, gone, 1) : []);
  const rows = all.filter(row => lost.has(row) || restored.has(row.node));
  const gap = {box: current, rows, next: now[all.indexOf(rows[0])]?.node ?? null, isNew: lost.size > 0};
  // What changed where it stood may hold a list.
  const within = gone.filter(row => !lost.has(row)).flatMap(({node, tag}) => {
    const at = fresh.findIndex(row => row.tag === tag && row.node.id === node.id);
    return at < 0 ? [] : gaps(node, fresh.splice(at, 1)[0].node);
  });
  return rows.length ? [gap, ...within] : within;
}

function fill({box, rows, next}) {
  for (const {node} of rows) restored.add(box.insertBefore(node, next));
  for (let holder = box; holder; holder = holder.parentElement) holders.add(holder);
}
