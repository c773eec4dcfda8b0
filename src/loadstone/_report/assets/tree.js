// Makes the nested lists a tree: one stop for Tab, and the keys of the ARIA pattern within it.

function plantTree(tree) {
  const items = [...tree.querySelectorAll("li")];
  const details = make("div.particulars");
  const isOpen = (item) => item.getAttribute("aria-expanded") === "true";
  const isFolder = (item) => item.hasAttribute("aria-expanded");
  const fold = (item, open) => item.setAttribute("aria-expanded", open);
  let current = items[0];

  function moveTo(item) {
    if (!item) return;
    current.tabIndex = -1;
    item.tabIndex = 0;
    current = item;
    item.focus({ preventScroll: true });
    item.firstChild.scrollIntoView({ block: "nearest" });
  }

  function activate(item) {
    const entry = entries[item.dataset.row];
    if (isFolder(item)) fold(item, !isOpen(item));
    else if (!entry) item.querySelector("a").click();
    else if (item.contains(details)) details.remove();
    else item.appendChild(details).replaceChildren(place(entry.input), ...particulars(entry).filter(Boolean));
  }

  function actionOf({ key }) {
    const shown = items.filter((item) => item.offsetParent);
    const at = shown.indexOf(current);
    const startsWithKey = (item) => item.textContent[0].toLowerCase() === key.toLowerCase();
    const actions = {
      ArrowDown: () => moveTo(shown[at + 1]),
      ArrowUp: () => moveTo(shown[at - 1]),
      Home: () => moveTo(shown[0]),
      End: () => moveTo(shown.at(-1)),
      ArrowRight: () => (isOpen(current) ? moveTo(shown[at + 1]) : isFolder(current) && fold(current, true)),
      ArrowLeft: () => (isOpen(current) ? fold(current, false) : moveTo(current.parentElement.closest("li"))),
      Enter: () => activate(current),
      " ": () => activate(current),
    };
    const typeAhead = () => moveTo([...shown.slice(at + 1), ...shown].find(startsWithKey));
    return actions[key] ?? (key.length === 1 && typeAhead);
  }

  tree.setAttribute("role", "tree");
  for (const item of items) {
    const group = item.querySelector("ul");
    item.setAttribute("role", "treeitem");
    item.tabIndex = item === current ? 0 : -1;
    group?.setAttribute("role", "group");
    // Beside a lone source there are at most the links out of scope.
    if (group) fold(item, item === current && tree.children.length <= 2);
  }
  for (const link of tree.querySelectorAll("a")) link.tabIndex = -1;
  tree.addEventListener("keydown", (event) => {
    const action = event.target === current && !(event.altKey || event.ctrlKey || event.metaKey) && actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  tree.addEventListener("click", ({ target }) => {
    const item = target.closest("li");
    if (!item || target.closest("a")) return;
    moveTo(item);
    if (target.closest(".row")) activate(item);
  });
}

document.querySelectorAll(".tree").forEach(plantTree);
