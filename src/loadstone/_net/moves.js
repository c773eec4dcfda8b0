// The moves that make a page's lists grow, and what each has brought. growth.py chooses among them.

const LEAST_BOX = 100, LONGEST_PAGER = 80;
const onFrame = window.requestAnimationFrame.bind(window);
const nextFrame = () => new Promise(done => { onFrame(() => later(done)); later(done, 100); });

// The elements that each observer waits to see.
const watched = new Map(), observers = IntersectionObserver.prototype;
listen(observers, 'observe', (by, mark) => watched.set(by, (watched.get(by) ?? new Set()).add(mark)));
listen(observers, 'unobserve', (by, mark) => watched.get(by)?.delete(mark));
listen(observers, 'disconnect', by => watched.delete(by));

// Pictures, links and headings are watched for other ends than to load rows.
const NO_MARKS = 'img, picture, video, iframe, a[href], h1, h2, h3, h4, h5, h6';
const marks = () => [...watched].flatMap(([by, all]) => [...all].map(mark => ({by, mark}))).filter(
  ({mark}) => mark.isConnected && !mark.matches(NO_MARKS));

const MENUS = 'nav, aside, header, footer, [role=navigation]';
const isAside = element => element.closest('dialog, [role$=dialog], [role=menu], [aria-modal=true]')
  || element.closest(MENUS)?.textContent.trim().length > LONGEST_PAGER;
const scrolls = box => box.clientHeight >= LEAST_BOX && box.scrollHeight > box.clientHeight + 1
  && /auto|scroll/.test(getComputedStyle(box).overflowY) && !box.matches('textarea, select') && !isAside(box);
const scrollTo = (box, top) => box.scrollTo({top, behavior: 'instant'});

// Boxes jump, until a jump shows that rows go by unseen.
let jumps = true;
// Where each box was before the last move, and the furthest it has been: a page may put it back.
let origins = new Map(), furthest = new Map();
// What the page was like when `kept` was copied, and each text and address that it has had.
let last;
const met = new Set();
let controls = [];

// A jump stops at any empty mark and at a list's last row, as a tall footer may follow them.
function stride(box) {
  const step = 0.8 * box.clientHeight, isPage = box === document.scrollingElement;
  if (!jumps) return step;
  const all = new Set(marks().map(({mark}) => mark).filter(mark => isPage || box.contains(mark)));
  const ends = [...all].filter(mark => !mark.textContent.trim() || !all.has(mark.nextElementSibling));
  const top = isPage ? 0 : box.getBoundingClientRect().top;
  const ahead = ends.map(mark => mark.getBoundingClientRect().bottom - top)
    .filter(at => at > box.clientHeight);
  return ahead.reduce((least, at) => Math.min(least, Math.max(at - step, step)), box.scrollHeight);
}

const look = () => ({
  text: textOf(document.documentElement),
  elements: document.querySelectorAll('*').length,
  shown: lettersIn(document.body?.innerText ?? ''),
  address: location.href,
  titles: [...document.querySelectorAll('h1')].map(heading => heading.textContent).join(),
});

// Makes a copy the kept one, and says whether it has any text or address that is new.
function keep(copy, looks) {
  const known = met.size, nodes = inert.createTreeWalker(copy);
  for (let node; node = nodes.nextNode();)
    met.add(node.nodeValue ?? node.getAttribute('href') ?? node.getAttribute('src'));
  [kept, last] = [copy, looks];
  return met.size > known;
}

page.begin = () => {
  keep(copyOf(document.documentElement), look());
  return timers.size;
};

// Lets the page answer a move, and counts the timers that are pending then.
page.timersAfterFrames = async () => {
  await nextFrame();
  await nextFrame();
  return timers.size;
};

// Moves every box on. Null if none can go further.
page.scroll = () => {
  const root = document.scrollingElement ?? document.documentElement;
  const boxes = new Set([root, ...elementsIn(document).filter(scrolls)]);
  origins = new Map([...boxes].map(box => [box, box.scrollTop]));
  for (const box of boxes) scrollTo(box, box.scrollTop + stride(box));
  const moved = [...boxes].filter(box => box.scrollTop > Math.max(origins.get(box), furthest.get(box) ?? 0));
  for (const box of moved) furthest.set(box, box.scrollTop);
  isStill = !moved.length;
  const atEnd = moved.every(box => box.scrollTop + box.clientHeight >= box.scrollHeight - 2);
  // Some pages only look now and then where the reader is.
  const polling = atEnd ? Math.max(0, ...intervals.values()) : 0;
  return moved.length ? {isStep: !(jumps || atEnd), polling} : null;
};

// Rows too few to push a list's end out of sight set off nothing, so the page is told again where it is.
page.remind = () => {
  for (const {by, mark} of marks()) { by.unobserve(mark); by.observe(mark); }
  for (const box of origins.keys()) {
    const isPage = box === document.scrollingElement;
    (isPage ? document : box).dispatchEvent(new Event('scroll', {bubbles: isPage}));
  }
};

// Describes the controls that a reader could press, and that are no part of another.
page.controls = ({selector, longest}) => {
  const labelOf = control => String(control.textContent.trim() || control.value || control.ariaLabel || '');
  controls = elementsIn(document).filter(control => control.matches(selector)
    && labelOf(control).length <= longest && !control.parentElement?.closest('a, button, label')
    && !control.matches(':disabled, [aria-disabled=true], [aria-expanded=true], [aria-haspopup]')
    && !control.querySelector('a, button, input, [role=button]')
    && control.checkVisibility({visibilityProperty: true}) && !isAside(control));
  return controls.map(control => ({
    label: labelOf(control),
    names: `${control.id} ${control.getAttribute('class') ?? ''}`,
    href: control.getAttribute('href') ?? '',
    submits: Boolean(control.form) && control.type !== 'button',
  }));
};

page.press = indexes => {
  const chosen = indexes.map(index => controls[index]), around = new Set();
  for (const control of chosen)
    for (let box = control.parentElement; box; box = box.parentElement) around.add(box);
  isStill = false;
  for (const control of chosen) if (!around.has(control)) control.click?.();
};

// Takes in what a move has brought, and names it: see `Effect` in growth.py.
page.collect = () => {
  const now = look(), isSameText = now.text === last.text;
  if (isSameText && now.elements === last.elements && now.shown <= last.shown) return 'nothing';
  if (now.address !== last.address && now.titles !== last.titles) return 'left';
  const copy = copyOf(document.documentElement), found = gaps(kept, copy);
  const hasJumped = jumps && [...origins].some(([box, top]) => box.scrollTop > top);
  if (hasJumped && found.some(gap => gap.isNew)) {
    [jumps, isStill] = [false, true];
    furthest.clear();
    for (const [box, top] of origins) scrollTo(box, top);
    return 'rewound';
  }
  const had = lettersIn(kept.textContent), hadElements = kept.querySelectorAll('*').length;
  const rows = found.flatMap(gap => gap.rows);
  const has = rows.reduce((sum, row) => sum + lettersIn(row.text), lettersIn(copy.textContent));
  if (has < 0.8 * had) return 'shrunk';
  found.forEach(fill);
  const isLarger = has > had || copy.querySelectorAll('*').length > hadElements;
  const isUnfolded = isSameText && now.shown > last.shown;
  if (!((keep(copy, now) && isLarger) || isUnfolded)) return 'nothing';
  furthest.clear();
  return 'rows';
};
