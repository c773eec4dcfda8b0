"""Reduce a page to what a reader can read: no scripts, controls or decoration, and formulas as TeX."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from turbohtml import Element, Node, Text

from loadstone._regex import lazy_regex
from loadstone._text.markdown import inert_tex

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
ANY_HEADING = ", ".join(HEADINGS)
MAIN = "main, [role=main]"
QUESTION_MARKS = ("?", "？", "؟")
# The scripts that have no spaces.
WIDE = lazy_regex(r"[\u2e80-\ud7af]+")

# What these hold is parsed as text, though it is markup.
_RAW_MARKUP = ("iframe", "noframes", "embed", "noembed")
NO_WORDS = ("script", "style", "template", "head", "title", "input", "rp", *_RAW_MARKUP)
# By the kind of omission that their words are.
_NEVER_TEXT = {
    "drawings": ("svg",),
    "hidden": ("canvas", "audio", "video", "datalist"),
    "reading-guides": ("rt", "rtc"),
    "page-chrome": ("select", "textarea"),
}
_SOUGHT = (*NO_WORDS, *chain(*_NEVER_TEXT.values()), "noscript", "button")
# The test for a hyphen is quick, and spares most elements the others.
_DECORATION = (
    "[class*='-']:is(:is(span, a):is(.sr-only, .visually-hidden, .screen-reader-text), .material-icons, "
    ".material-symbols-outlined, .mw-editsection)"
)
# A shorter label is a command, such as "Show more". A longer one is a question that opens its answer.
_MAX_COMMAND_BYTES = 24
_MAX_NOTICE = 600
# Notices call JavaScript by that name in every language.
_SCRIPTING = lazy_regex(r"java\s?script|\bjs\b", re.IGNORECASE)

# The renderer writes this element's text as it stands, with no Markdown escapes.
TEX = "loadstone-tex"
# Stands for a formula's backslashes, which are no escapes. The HTML parser lets no NUL through.
TEX_BACKSLASH = "\0"

_FORMULAS = "math, script[type^='math/tex'], [class*=mat]:is(.math:not(script), .arithmatex)"
# What KaTeX, MathJax and MediaWiki put around a formula's several renderings.
_WRAPPERS = ".katex, mjx-container, .mwe-math-element"
_DELIMITERS = (("\\(", "\\)", False), ("\\[", "\\]", True), ("$$", "$$", True), ("$", "$", False))


class TagIndex:
    """The elements of many tags as one walk found them. On a long page, walks are half of the work."""

    def __init__(self, root: Element, tags: Iterable[str]) -> None:
        self._by_tag: defaultdict[str, list[Element]] = defaultdict(list)
        for element in root.iter_elements(tags):
            self._by_tag[element.tag].append(element)

    def of(self, *tags: str) -> list[Element]:
        """One tag after another, each in document order."""
        return [element for tag in tags for element in self._by_tag.get(tag, ())]


def has_text(node: Node) -> bool:
    return bool(node.data.strip()) if isinstance(node, Text) else any(node.stripped_strings)


def text_length(element: Element) -> int:
    """Characters other than white space."""
    return sum(map(len, element.text.split()))


def names_of(element: Element) -> str:
    return " ".join(element.attr(name) or "" for name in ("role", "class", "id"))[:300].lower()


def has_more_than_headings(root: Element) -> bool:
    unexplained = -sum(map(text_length, root.iter_elements(HEADINGS)))
    for text in root.stripped_strings:
        unexplained += sum(map(len, text.split()))
        if unexplained > 0:
            return True
    return False


def drop_unless_all(elements: Sequence[Element], root: Element) -> list[Element]:
    """Remove the elements, unless the root would be left with nothing but headings. Returns those removed."""
    present = (element for element in elements if element.parent is not None)
    places = {element: Element("div" if element.tag == "div" else "span") for element in present}
    for element, place in places.items():
        element.replace_with(place)
    if places and not has_more_than_headings(root):
        for element, place in places.items():
            place.replace_with(element)
        return []
    return list(places)


def keep_readable(root: Element) -> dict[str, list[Element]]:
    """Remove whatever is never text, wherever it stands. Returns what has words, by kind of omission."""
    tags = TagIndex(root, _SOUGHT)
    if _free_swallowed_markup(tags.of("iframe")):
        tags = TagIndex(root, _SOUGHT)
    _keep_formulas_as_tex(root)
    for element in tags.of(*NO_WORDS):
        element.extract()
    removed = {kind: [element.extract() for element in tags.of(*of)] for kind, of in _NEVER_TEXT.items()}
    removed["hidden"] += [element.extract() for element in root.select(_DECORATION)]
    commands = []
    for element in (control for control in tags.of("noscript", "button") if control.parent is not None):
        if element.tag == "noscript" and _is_notice(element):
            removed["hidden"].append(element.extract())
        elif element.tag == "button" and _is_command(element):
            commands.append(element)
        elif not element.closest(ANY_HEADING):
            element.attrs["role"] = element.attr("role") or element.tag
            element.tag = "div"
    within = [button.extract() for button in commands if button.closest(f"{ANY_HEADING}, pre")]
    removed["page-chrome"] += within + drop_unless_all(commands, root)
    return removed


def _free_swallowed_markup(frames: list[Element]) -> bool:
    """A tracker's `<noscript><iframe/></noscript>` takes in the rest of the page if scripts are off."""
    freed = False
    for frame in frames:
        _, closed, rest = frame.text.partition("</noscript>")
        if closed and (noscript := frame.closest("noscript")):
            noscript.insert_adjacent_html("afterend", rest)
            freed = True
    return freed


def _is_notice(noscript: Element) -> bool:
    text = " ".join(noscript.text.split())
    is_one_line = noscript.select_one(f"p, li, td, {ANY_HEADING}") is None
    return len(text) < _MAX_NOTICE and (is_one_line or _SCRIPTING.search(text) is not None)


def _is_command(button: Element) -> bool:
    """Tabs and the titles of folded sections are buttons too, but they are text."""
    label = " ".join(button.text.split())
    if button.attr("role") == "tab" or button.select_one(ANY_HEADING) or label.endswith(QUESTION_MARKS):
        return False
    if title := button.closest(f"{ANY_HEADING}, dt, th, summary"):
        return next(title.stripped_strings, "") != next(button.stripped_strings, "")
    return len(label.encode(errors="replace")) <= _MAX_COMMAND_BYTES or button.attr("aria-expanded") is None


def _keep_formulas_as_tex(root: Element) -> None:
    """Replace each formula by `$tex$`, or by `$$tex$$` if it stands on its own line."""
    sources = root.select(_FORMULAS)
    for source in sources:
        tex, display = _tex_of(source)
        if tex := " ".join(inert_tex(tex).split()):
            formula = Element(TEX)
            formula.text = f"$${tex}$$" if display else f"${tex}$"
            shown = source.closest(_WRAPPERS) or source
            if shown.parent is not None:
                shown.replace_with(Element("p", children=[formula]) if display else formula)
    if sources:
        root.remove("annotation, annotation-xml, .MathJax_Preview, .MathJax, .MathJax_Display")


def _tex_of(source: Element) -> tuple[str, bool]:
    """A formula's TeX, or "" if it has none, and whether it is displayed."""
    if source.tag == "script":
        return source.text, "display" in (source.attr("type") or "")
    if source.tag == "math":
        annotation = source.select_one("annotation[encoding='application/x-tex']")
        return annotation.text if annotation else source.attr("alttext") or "", source.attr(
            "display"
        ) == "block"
    if image := source if source.tag == "img" else source.select_one("img[src*='math']"):
        return image.attr("alt") or "", source.tag == "div"
    text = "".join(source.xpath("text()")).strip()  # type: ignore[arg-type]
    for opening, closing, display in _DELIMITERS:
        if text.startswith(opening) and text.endswith(closing):
            return text[len(opening) : -len(closing)], display
    return (text, True) if text.startswith("\\begin") else ("", False)
