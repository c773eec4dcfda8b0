// Runs in a page before its own scripts: notes what the page waits on, and copies it as a reader sees it.
// This file, rows.js and moves.js share one scope, and tab.py calls what they put in `page`.

const page = {};
Object.defineProperty(window, '__loadstone', {value: page});

const {setTimeout: later, clearTimeout: cancel, setInterval: repeat} = window;
const SHORTEST_TIMER = 50, LONGEST_TIMER = 3000, LONGEST_INTERVAL = 500;

// The delay of each short timer that is pending, since a page that waits on one is not done.
const timers = new Map(), intervals = new Map();
function awaitTimer(id, delay, worth = delay) {
  timers.set(id, worth);
  later(() => timers.delete(id), delay);
}
window.setTimeout = (action, delay, ...rest) => {
  const id = later(action, delay, ...rest);
  if (delay > 0 && delay <= LONGEST_TIMER) awaitTimer(id, delay);
  return id;
};
window.setInterval = (action, delay, ...rest) => {
  const id = repeat(action, delay, ...rest);
  if (delay <= LONGEST_INTERVAL) intervals.set(id, Number(delay));
  return id;
};
window.clearTimeout = window.clearInterval = id => { timers.delete(id); intervals.delete(id); cancel(id); };

function listen(owner, name, note) {
  const original = owner[name];
  owner[name] = function (...given) { note(this, ...given); return original.apply(this, given); };
}

// We hear of a request a moment after the page makes it, so until then it counts as the shortest of timers.
const awaitRequest = () => awaitTimer(Symbol(), 100, 0);
listen(window, 'fetch', awaitRequest);
listen(XMLHttpRequest.prototype, 'send', awaitRequest);

const elementsIn = root => [...root.querySelectorAll('*')].flatMap(
  element => element.shadowRoot ? [element, ...elementsIn(element.shadowRoot)] : element);
// A frame with an address is never loaded, so this is what `srcdoc` or a script has written.
const framedBy = node => node.localName === 'iframe' ? node.contentDocument?.body : null;
const textOf = root => elementsIn(root).reduce(
  (text, element) => text + ((element.shadowRoot ?? framedBy(element))?.textContent ?? ''), root.textContent);
// Digits are left out, so that a ticking clock doesn't count as change.
const lettersIn = text => text.replace(/[\s\d]+/g, '').length;

// A list that reuses its rows puts each in its place by a style, whatever their order.
function inShownOrder(box) {
  const rows = [...box.childNodes], first = box.firstElementChild;
  const isPlaced = box.childElementCount > 2 && (first.style?.top || first.style?.transform);
  if (!isPlaced || getComputedStyle(first).position !== 'absolute') return rows;
  const tops = new Map(rows.map(row => [row, row.getBoundingClientRect?.().top ?? 0]));
  return rows.sort((one, other) => tops.get(one) - tops.get(other));
}

// Open shadow roots and their slots are flattened. Unless `asItIs`, so are frames and placed rows.
const inert = document.implementation.createHTMLDocument('');
function copyOf(node, asItIs = false) {
  const copy = inert.importNode(node, false);
  const slotted = node.assignedNodes?.() ?? [], box = node.shadowRoot ?? node;
  for (const child of slotted.length ? slotted : asItIs ? box.childNodes : inShownOrder(box))
    if (child.localName !== 'noscript') copy.appendChild(copyOf(child, asItIs));
  const framed = asItIs ? null : framedBy(node);
  if (framed?.textContent.trim()) copy.setAttribute('srcdoc', copyOf(framed).innerHTML);
  return copy;
}

// Once its lists are being grown: the latest copy of the page, with all the rows that it has had.
let kept = null;

// What must hold still.
page.state = () => ({
  size: document.body ? lettersIn(textOf(document.body)) : 0,
  shown: document.body?.innerText.trim().length ?? 0,
  timers: [...timers.values()].filter(delay => delay > SHORTEST_TIMER).length,
  loaded: document.readyState === 'complete',
});

page.snapshot = nextPage => {
  const root = kept ?? copyOf(document.documentElement, true);
  if (nextPage) root.append(Object.assign(inert.createElement('link'), {rel: 'next', href: nextPage}));
  let spec = null;
  try {
    const held = window.ui?.specSelectors?.specJson?.();
    spec = held?.size ? JSON.stringify(held) : null;
  } catch {}
  return {html: '<!DOCTYPE html>' + root.outerHTML.toWellFormed(),
          text: document.body?.innerText.toWellFormed() ?? '', spec};
};
