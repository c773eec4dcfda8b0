"""Write out the icons that carry the meaning of a table or a list, such as ticks and crosses."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import takewhile

from turbohtml import Element, Text

from loadstone._html.hidden import HIDDEN
from loadstone._html.markup.shapes import CROSS, TICK, path_of, shape_of
from loadstone._html.markup.tables import is_layout
from loadstone._html.nodes import first_written, name_words, parents, short_text
from loadstone._html.visible import has_text

# These fonts draw a word as its icon.
_LIGATURE = "[class*=material-icons], [class*=material-symbols]"
_SPOKEN = ".sr-only, .visually-hidden, .visuallyhidden, .screen-reader-text, .screen-reader-only"
_ICON = (
    "svg, img, input[type=checkbox], :is(i, span, div, td):empty:is([class], [title], [aria-label]), "
    f"[icon], {_LIGATURE}, :is(i, span, div):is({_SPOKEN})"
)
# A class that another one undoes on wider screens, as in "hidden md:flex", hides nothing.
_UNSEEN = f"{HIDDEN}, .hidden:not([class*=':'])"
_LABELS = ("aria-label", "alt", "title", "data-tooltip")
_ICON_FILE = re.compile(r"(?<=#)[\w-]+$|(?<![\w-])[\w-]++(?=\.(?:gif|png|svg|webp)(?:$|\?))")
_DASH = "–"
# These mean the same within any name. The others must be all of it: "space-x-2" is no cross.
_SURE = {
    **dict.fromkeys(("check", "checkmark", "tick"), TICK),
    **dict.fromkeys(("cross", "xmark", "times", "close", "unchecked"), CROSS),
}
_ALONE = {
    **dict.fromkeys(("yes", "ok", "done", "true", "included", "supported", "available", "checked"), TICK),
    **dict.fromkeys(
        ("no", "x", "false", "remove", "cancel", "ban", "excluded", "unsupported", "unavailable"), CROSS
    ),
    **dict.fromkeys(("minus", "dash"), _DASH),
}
_NEGATIONS = frozenset({"no", "not", "non", "un", "off", "false"})
_FILLERS = frozenset(
    [
        "alt",
        "bi",
        "bold",
        "bx",
        "circle",
        "em",
        "emoji",
        "fa",
        "feather",
        "fill",
        "filled",
        "gif",
        "glyphicon",
        "green",
        "heavy",
        "i",
        "ico",
        "icon",
        "icons",
        "image",
        "is",
        "la",
        "lg",
        "lucide",
        "mark",
        "mdi",
        "o",
        "octicon",
        "outline",
        "ph",
        "pi",
        "png",
        "red",
        "ri",
        "round",
        "sign",
        "sm",
        "small",
        "solid",
        "square",
        "status",
        "svg",
        "ti",
        "webp",
        "white",
    ]
)
_COLOURS = {"green": "🟢", "success": "🟢", "red": "🔴", "danger": "🔴"}
_MAX_LABEL = 200
_MAX_WIDTH = 32
# How far below its cell or item an icon may be.
_MAX_WRAPPERS = 5


def write_icons(root: Element) -> None:
    icons: defaultdict[Element, list[Element]] = defaultdict(list)
    # The root may itself lie in a table or a list.
    outermost = root.select(":is(table, ul, ol):not(table *, ul *, ol *, nav *)")
    for group in [root] if root.closest("table, ul, ol") else outermost:
        for icon in group.select(f":is({_ICON}):not(a[href] *, pre *, svg *)"):
            if holder := _holder(icon):
                icons[holder].append(icon)
    shape, layout = cache(shape_of), cache(is_layout)
    lists: defaultdict[object, dict[Element, str]] = defaultdict(dict)
    for holder, found in icons.items():
        if holder.tag != "li":
            if (table := holder.closest("table")) and not layout(table):
                _write_cell(holder, found, shape)
        elif found[0].tag == "input":
            _write_task(found[0], holder)
        elif has_text(holder) and not found[0].closest("button") and not _leads_link(found[0]):
            lists[holder.parent][found[0]] = _mark(found[0], shape)
    # Ticks alone are only bullets.
    for marks in (marks for marks in lists.values() if CROSS in marks.values()):
        for icon, mark in marks.items():
            _write(icon, mark)


def _holder(icon: Element) -> Element | None:
    """The cell or item that an icon on show begins."""
    for element in (icon, *parents(icon, _MAX_WRAPPERS)):
        if element.tag in ("td", "th", "li"):
            return element
        before = first_written(element.previous_siblings)
        is_first = before is None or (isinstance(before, Element) and before.matches(_ICON))
        if not is_first or element.matches(_UNSEEN):
            break
    return None


def _leads_link(icon: Element) -> bool:
    after = first_written(icon.next_siblings)
    return isinstance(after, Element) and after.tag == "a"


def _write_task(checkbox: Element, item: Element) -> None:
    if checkbox.attr("disabled") is not None or "task" in (item.attr("class") or ""):
        checkbox.replace_with(Text("[ ] " if checkbox.attr("checked") is None else "[x] "))


def _write_cell(cell: Element, icons: list[Element], shape: Callable[[str], str]) -> None:
    icon = next((icon for icon in icons if not icon.matches(_SPOKEN)), icons[0])
    mark = _mark(icon, shape)
    if "".join(cell.text.split()) != "".join("".join(icon.text for icon in icons).split()):
        _write(icon, mark)
    elif spoken := [icon for icon in icons if icon.matches(_SPOKEN) and has_text(icon)]:
        spoken[0].attrs.clear()
    elif icon.closest("button"):
        cell.insert(0, Text(mark))
    elif mark or not _is_picture(icon):
        wrapped = [icon, *takewhile(cell.parent.__ne__, parents(icon, _MAX_WRAPPERS))]
        _write(icon, _label(wrapped) or mark or _named_mark(wrapped) or _colour(wrapped))


def _write(icon: Element, text: str) -> None:
    if text and icon.tag == "td":
        icon.text = text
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
    for label in labels:
        words = set(name_words(label))
        if label.strip() and len(label) <= _MAX_LABEL and not (words and words <= {*_FILLERS, *_SURE, "x"}):
            return " ".join(label.split())
    return ""


def _mark(icon: Element, shape: Callable[[str], str]) -> str:
    if icon.tag == "input":
        return "☐" if icon.attr("checked") is None else "☑"
    if icon.matches(_LIGATURE):
        return _meaning(short_text(icon, 30))
    named = _named_mark([icon, *icon.select("use, title")[:2]])
    return named or (shape(path_of(icon)) if icon.tag == "svg" else "")


def _named_mark(elements: list[Element]) -> str:
    for element in elements:
        marks = set(map(_meaning, filter(None, _names(element))))
        # A cross comes first, for "check is-false" and the like.
        if mark := next((mark for mark in (CROSS, TICK, _DASH) if mark in marks), ""):
            return mark
    return ""


def _names(element: Element) -> Iterator[str]:
    # A class with a colon applies only in some state, such as "hover:".
    yield from (name for name in (element.attr("class") or "")[:500].split() if ":" not in name)
    for key in ("icon", "data-icon", "data-testid", "alt", "aria-label"):
        yield name if len((name := (element.attr(key) or "")[:100]).split()) < 4 else ""
    for key in ("href", "xlink:href", "data-src", "src"):
        yield match[0] if (match := _ICON_FILE.search((element.attr(key) or "")[:500])) else ""
    if element.tag == "title":
        yield short_text(element, 30)


@lru_cache(maxsize=2048)
def _meaning(name: str) -> str:
    words = [word for word in name_words(name) if word not in _FILLERS]
    rest = [word for word in words if word not in _NEGATIONS] or words
    mark = next((_SURE[word] for word in rest if word in _SURE), "")
    if not mark and len(rest) == 1:
        mark = _ALONE.get(rest[0], "")
    return mark if rest == words else CROSS if mark == TICK else ""


def _colour(wrapped: list[Element]) -> str:
    words = (
        word for element in wrapped if element.tag != "td" for word in name_words(element.attr("class") or "")
    )
    return next((_COLOURS[word] for word in words if word in _COLOURS), "")
