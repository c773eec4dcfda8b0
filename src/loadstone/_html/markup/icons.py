"""Write out the icons that carry the meaning of a table or a list, such as ticks and crosses."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import takewhile

from turbohtml import Element, Text

from loadstone._html.hidden import HIDDEN
from loadstone._html.markup.shapes import CROSS, TICK, shape_of
from loadstone._html.markup.tables import is_layout
from loadstone._html.nodes import ClassNames, first_written, name_words, parents, short_text
from loadstone._html.visible import has_text, text_length
from loadstone._regex import lazy_regex

# These fonts draw a word as its icon.
_LIGATURE = "mat-icon, [class*=material-icons], [class*=material-symbols]"
_SPOKEN = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .screen-reader-only"
_WORDED = "material-icons material-symbols sr-only visually screen-reader"
_DRAWN = (
    "svg, :empty:is(img, i, span, div, td:is([class], [title], [aria-label]), "
    "input[type=checkbox], ion-icon, [icon])"
)
_ICON = f"{_DRAWN}, {_LIGATURE}, :is(i, span, div):is({_SPOKEN})"
# A class that another one undoes on wider screens, as in "hidden md:flex", hides nothing.
_UNSEEN = (
    f"{HIDDEN}, [style*='visibility:hidden'], [style*='visibility: hidden'], "
    ":is(.hidden, .invisible, .opacity-0):not([class*=':']), .d-none:not([class*=d-md-], [class*=d-lg-])"
)
_GROUPS = ("table", "ul", "ol")
_WITHIN_GROUP = ":is(table, ul, ol, nav) *"
_LABELS = ("aria-label", "alt", "title", "data-tooltip")
_NAMES = ("icon", "data-icon", "uk-icon", "data-feather", "data-lucide", "data-testid", "name", *_LABELS[:2])
_FILES = ("href", "xlink:href", "data-src", "src")
_FILE_NAME = lazy_regex(r"(?<=#)[\w-]+$|(?<![\w-])[\w-]++(?=\.(?:gif|png|svg|webp)(?:$|\?))")
_DASH = "–"
# A name, less its fillers. Some words mean the same within any name, some at its end, the rest only alone.
_MEANINGS = {
    CROSS: lazy_regex(
        r"\b(cross|xmark|times|close|unchecked)\b|\b(no|false|excluded|unsupported|unavailable)$"
        r"|^(x|remove|cancel|ban)$"
    ),
    TICK: lazy_regex(
        r"\b(check|checkmark|tick)\b|\b(yes|true|included|supported|available|checked|marked)$|^(ok|done)$"
    ),
    _DASH: lazy_regex("^(minus|dash)$"),
}
_NEGATION = lazy_regex(r"\b(no|not|non|un|off|false|blank|empty)\b")
# "money-check" and "close-up" are other things.
_OTHER_THING = lazy_regex(r"\b(col|column|form|logo|money|spell|up)\b")
_SIZE = lazy_regex(r"\d+x\d*")
_FILLER = lazy_regex(
    r"\w*icons?|bi|bx|em|emoji|fa|feather|i|ico|image|is|la|lucide|mdi|ph|pi|ri|tabler|ti|gif|png|svg|webp"
    "|alt|bold|circle|fill(ed)?|heavy|lg|mark|o|outline|round|sign|sm|small|solid|square|status|green|red|white"
)
_DRAWING = lazy_regex("|check(mark)?|tick|cross|x(mark)?|times|close")
_COLOURS = {"green": "🟢", "success": "🟢", "red": "🔴", "danger": "🔴"}
_MAX_LABEL = 200
_MAX_WIDTH = 32
# How far below its cell or item an icon may be.
_MAX_WRAPPERS = 5


def write_icons(root: Element, names: ClassNames) -> None:
    # For each table or list: its marks, and those that count only if they tell its parts apart.
    marks: defaultdict[object, set[str]] = defaultdict(set)
    doubtful: list[tuple[object, Element, str]] = []
    if not (leading := _leading_icons(root, names)):
        return
    layout = cache(is_layout)
    for holder, icons in leading.items():
        icon = next((icon for icon in icons if not icon.matches(_SPOKEN)), icons[0])
        if holder.tag == "li":
            group = holder.parent
            if icon.tag == "input":
                _write_task(icon, holder)
            elif not (_leads_link(icon) or _is_control(icon)) and has_text(holder):
                doubtful.append((group, icon, _mark(icon)))
        elif (group := holder.closest("table")) and not layout(group):
            if text_length(holder) == sum(map(text_length, icons)) and not _is_control(icon):
                marks[group].add(_write_cell(holder, icon, icons))
            else:
                doubtful.append((group, icon, _mark(icon)))
    for owner, _, mark in doubtful:
        marks[owner].add(mark)
    # Ticks alone are only bullets, and buttons that are all alike are commands.
    for owner, icon, mark in doubtful:
        if len(marks[owner] - {""}) > 1 or (mark == CROSS and not _is_control(icon)):
            _write(icon, mark)


def _leading_icons(root: Element, names: ClassNames) -> dict[Element, list[Element]]:
    """The icons on show that begin each cell or item."""
    icons: defaultdict[Element, list[Element]] = defaultdict(list)
    candidates = names.selector(_WORDED, f"{_DRAWN}, mat-icon")
    sought = f":is({candidates}):not(:is(a[href], pre, svg) *):is({_ICON})"
    # The root may itself lie in a table or a list.
    outermost = (group for group in root.iter_elements(_GROUPS) if not group.matches(_WITHIN_GROUP))
    for group in [root] if root.closest("table, ul, ol") else outermost:
        for icon in group.select(sought):
            if holder := _holder(icon):
                icons[holder].append(icon)
    return icons


def _holder(icon: Element) -> Element | None:
    for element in (icon, *parents(icon, _MAX_WRAPPERS)):
        if element.tag in ("td", "th", "li"):
            return element
        before = first_written(element.previous_siblings)
        is_first = before is None or (isinstance(before, Element) and before.matches(_ICON))
        if not is_first or element.matches(_UNSEEN):
            break
    return None


def _is_control(icon: Element) -> bool:
    return icon.matches("button *, input:not([disabled])")


def _leads_link(icon: Element) -> bool:
    after = first_written(icon.next_siblings)
    return isinstance(after, Element) and after.tag == "a"


def _write_task(checkbox: Element, item: Element) -> None:
    if not _is_control(checkbox) or "task" in (item.attr("class") or ""):
        checkbox.replace_with(Text("[ ] " if checkbox.attr("checked") is None else "[x] "))


def _write_cell(cell: Element, icon: Element, icons: list[Element]) -> str:
    """Say what a cell of icons alone means, in the page's own words if it has any. Returns the mark."""
    mark = _mark(icon)
    if spoken := [icon for icon in icons if icon.matches(_SPOKEN) and has_text(icon)]:
        spoken[0].attrs.clear()
    elif mark or not _is_picture(icon):
        wrapped = [icon, *takewhile(cell.parent.__ne__, parents(icon, _MAX_WRAPPERS))]
        _write(icon, _label(wrapped) or mark or _named_mark(wrapped) or _colour(wrapped))
    return mark


def _write(icon: Element, text: str) -> None:
    if text and icon.tag == "td":
        icon.text = text
    elif text and (button := icon.closest("button")):
        button.insert_before(Text(f"{text} "))
    elif text:
        icon.replace_with(Text(f"{text} "))


def _is_picture(icon: Element) -> bool:
    source, width = icon.attr("data-src") or icon.attr("src") or "data:", icon.attr("width") or ""
    is_named = any(word in f"{source} {icon.attr('class')}" for word in ("icon", "emoji"))
    is_small = width.isdecimal() and len(width) < 3 and int(width) <= _MAX_WIDTH
    return icon.tag == "img" and not (is_named or is_small or source.startswith("data:"))


def _label(wrapped: list[Element]) -> str:
    """What an icon or a wrapper says that it means, unless that only names the drawing."""
    labels = [element.attr(name) or "" for element in wrapped for name in _LABELS]
    labels += [short_text(title, _MAX_LABEL) for title in wrapped[0].select("title")]
    for label in filter(str.strip, labels):
        if len(label) <= _MAX_LABEL and not (name_words(label) and _DRAWING.fullmatch(_core(label))):
            return " ".join(label.split())
    return ""


def _mark(icon: Element) -> str:
    if icon.tag == "input":
        return "☐" if icon.attr("checked") is None else "☑"
    if icon.matches(_LIGATURE):
        name = short_text(icon, 30)
        mark = CROSS if name in ("clear", "highlight_off") else _meaning(name)
    else:
        mark = _named_mark([icon, *icon.select("use, title")[:2]]) or shape_of(icon)
    # A tick that is greyed out stands for what is missing.
    return CROSS if mark == TICK and icon.matches(".disabled, .inactive") else mark


def _named_mark(elements: list[Element]) -> str:
    for element in elements:
        marks = set(map(_meaning, _names(element)))
        # A cross comes first, for "check is-false" and the like.
        if mark := next(filter(marks.__contains__, _MEANINGS), ""):
            return mark
    return ""


def _names(element: Element) -> Iterator[str]:
    for key in element.attrs:
        text = (element.attr(key) or "")[:500]
        if key == "class":
            # A colon follows a state, such as "hover", or else the name of a set of icons.
            yield from (name for name in text.split() if ":" not in name or name.startswith("i-"))
        elif key in _NAMES and len(text.split()) < 4:
            yield text
        elif key in _FILES and (match := _FILE_NAME.search(text)):
            yield match[0]
    if element.tag == "title":
        yield short_text(element, 30)


def _core(name: str) -> str:
    return " ".join(word for word in name_words(name) if not _FILLER.fullmatch(word))


@lru_cache(maxsize=2048)
def _meaning(name: str) -> str:
    core = _core(_SIZE.sub("", name))
    if _OTHER_THING.search(core):
        return ""
    affirmed = " ".join(_NEGATION.sub("", core).split())
    if affirmed != core and _MEANINGS[TICK].search(affirmed):
        return CROSS
    mark = next((mark for mark, words in _MEANINGS.items() if words.search(core)), "")
    return "" if core.startswith(("no ", "not ")) else mark


def _colour(wrapped: list[Element]) -> str:
    names = " ".join(element.attr("class") or "" for element in wrapped if element.tag != "td")
    return next((_COLOURS[word] for word in name_words(names) if word in _COLOURS), "")
