"""The JavaScript that runs in a rendered page."""

# Counts short timers, since a page that waits on one is not done.
WATCH_TIMERS = """
(() => {
  const pending = new Set(), set = window.setTimeout, clear = window.clearTimeout;
  Object.defineProperty(window, '__loadstoneTimers', {value: pending});
  window.setTimeout = (action, delay, ...rest) => {
    const id = set(action, delay, ...rest);
    if (delay > 50 && delay <= 3000) { pending.add(id); set(() => pending.delete(id), delay); }
    return id;
  };
  // We hear of a request a moment after the page makes it, so it counts as a short timer too.
  for (const [owner, name] of [[window, 'fetch'], [XMLHttpRequest.prototype, 'send']]) {
    const original = owner[name];
    owner[name] = function (...given) {
      window.setTimeout(() => {}, 100);
      return original.apply(this, given);
    };
  }
  window.clearTimeout = id => { pending.delete(id); clear(id); };
})()
"""

# What must hold still. Digits are left out, so that a ticking clock doesn't count as change.
STATE = """
() => {
  const textOf = root => [...root.querySelectorAll('*')].reduce(
    (text, element) => element.shadowRoot ? text + textOf(element.shadowRoot) : text, root.textContent);
  const text = document.body ? textOf(document.body).replace(/[\\s\\d]+/g, '') : '';
  return {size: text.length, shown: document.body?.innerText.trim().length ?? 0,
          timers: window.__loadstoneTimers?.size ?? 0, loaded: document.readyState === 'complete'};
}
"""

# One snapshot of the page as a reader sees it: open shadow roots and their slots are flattened into it.
SNAPSHOT = """
() => {
  const inert = document.implementation.createHTMLDocument('');
  const copyOf = node => {
    const copy = inert.importNode(node, false);
    const slotted = node.assignedNodes?.() ?? [];
    for (const child of slotted.length ? slotted : (node.shadowRoot ?? node).childNodes)
      if (child.localName !== 'noscript') copy.appendChild(copyOf(child));
    return copy;
  };
  let spec = null;
  try {
    const held = window.ui?.specSelectors?.specJson?.();
    spec = held?.size ? JSON.stringify(held) : null;
  } catch {}
  return {html: '<!DOCTYPE html>' + copyOf(document.documentElement).outerHTML.toWellFormed(),
          text: document.body?.innerText.toWellFormed() ?? '', spec};
}
"""
