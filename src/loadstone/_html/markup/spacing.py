"""White space and line breaks as a reader sees them, in forms that Markdown can write without raw HTML."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import cast

from turbohtml import Element, Node, Text

from loadstone._html.visible import TEX_BACKSLASH, WIDE, TagIndex, has_text
from loadstone._regex import lazy_regex
from loadstone._text.markdown import unescaped

_SPACES = "\x0b\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# Soft hyphens and zero-width spaces would hide a word from a search.
_INVISIBLE = "\xad\u200b\u2060\ufeff"
_PLAIN = str.maketrans(_SPACES, " " * len(_SPACES), _INVISIBLE)
EMPHASIS = {"b": "**", "strong": "**", "i": "*", "em": "*", "del": "~~", "s": "~~", "strike": "~~"}
_ANY_EMPHASIS = ", ".join(EMPHASIS)
_UNKNOWN_BLOCKS = ("center", "dialog", "fieldset", "form", "hgroup", "hr", "legend", "menu", "search")
SPACED = (*_UNKNOWN_BLOCKS, "ul", "ol", "li", "br")
_INLINE = frozenset({"a", "b", "strong", "i", "em", "span", "font", "u", "small", "s", "del", "mark", "code"})
# A break at the edge of an inline element is moved out of it, up this many levels.
_MAX_LIFT = 4
# How many empty neighbours of a break to look past.
_MAX_BLANKS = 8
_MAX_QUALIFIER = 200
_FENCED = lazy_regex(r"\n([ >*\d.)-]*+(`{3,}+)[^`\n]*+(?:\n.*+)*?\n[ >]*+\2)$", re.MULTILINE)
# Any run of lines without text, other than one empty line. The group is the last line's quotation marks.
_BLANK_LINES = lazy_regex(r"\n(?!\n(?![ >]*\\?\n))(?:[ >]*\\?\n)*((?: *>)*) *\\?\n")
_BARE_MARKER = lazy_regex(r"(\n[ >]*+(?:[-*]|\d++[.)]) )\n[ >\n]*(?=[^ >\n])")
# Two spaces before it make a break within a paragraph.
_LINE_END = lazy_regex(r"\n(?<!  \n)")
_UNSPACED = r"[\u3001-\u30ff\u4e00-\u9fff\uff01-\uff1f]"
_WRAPPED = lazy_regex(rf"(?<={_UNSPACED}) *+\n\s*+(?={_UNSPACED})")
_WRAPPING = (
    "[style]:is([style*=pre-wrap i], [style*=pre-line i], [style*=break-spaces i], "
    "span[style*='space:pre' i], span[style*='space: pre' i])"
    ":not([style*=monospace i], pre, pre *, code)"
)
_CODE = ":is(code, kbd, samp, tt)"
_VERBATIM = f"pre, {_CODE}"
_LABELS = ":is(a, span, time, label, strong, small, del, ins, s)"


def tidy_spacing(root: Element, tags: TagIndex) -> None:
    for element in root.select(_WRAPPING):
        _read_as_prose(element)
    for element in tags.of(*_UNKNOWN_BLOCKS):
        element.tag = "div"
    for item in tags.of("li"):
        if not has_text(item) and not item.select_one("img"):
            item.tag = "div"
    # In a cell, the renderer runs a list into the text after it.
    for listed in tags.of("ul", "ol"):
        if listed.next_sibling is not None and listed.closest("td, th"):
            listed.insert_after(Text(" "))
    for line_break in tags.of("br"):
        if isinstance(code := line_break.parent, Element) and code.matches(f":is(td, th) > {_CODE}"):
            _split_code(code)
        if not line_break.closest("pre"):
            _tidy_break(line_break)
    for code in root.select(f"{_CODE} + {_CODE}"):
        if isinstance(before := code.previous_sibling, Element) and not code.closest("pre"):
            _part_or_join(before, code)
    for wrapper in root.select(f"span:has(> {_CODE}):not(pre *)"):
        _part_wrapped_code(wrapper)


def _read_as_prose(element: Element) -> None:
    """Site builders preserve white space in every paragraph, which the renderer would take for code."""
    del element.attrs["style"]
    for node in list(element):
        if isinstance(node, Text) and "\n" in node.data.strip():
            first, *rest = filter(str.strip, node.data.split("\n"))
            node.replace_with(Text(first), *chain.from_iterable((Element("br"), Text(line)) for line in rest))


def _split_code(code: Element) -> None:
    """A cell has one line, so each line of its code becomes a span of its own."""
    for is_break, nodes in groupby(list(code), lambda node: isinstance(node, Element) and node.tag == "br"):
        line = list(nodes)
        if not is_break:
            line[0].wrap_siblings(Element(code.tag), until=line[-1])
    code.tag = "span"


def _part_or_join(before: Element, code: Element) -> None:
    """Markdown cannot put two code spans side by side. A qualified name becomes one."""
    if before.tag == code.tag and len(before.text) < _MAX_QUALIFIER and before.text.endswith((".", "::")):
        before.extend(list(code))
        code.extract()
    else:
        code.insert_before(Text(" "))


def _part_wrapped_code(wrapper: Element) -> None:
    """Nor can it if one of them has a wrapper."""
    for before, after in ((wrapper.previous_sibling, wrapper), (wrapper, wrapper.next_sibling)):
        if isinstance(after, Element) and _is_code_at(before, -1) and _is_code_at(after, 0):
            after.insert_before(Text(" "))


def _is_code_at(node: Node | None, edge: int) -> bool:
    """Whether an inline element begins, or ends, with code."""
    while isinstance(node, Element) and node.tag == "span" and (shown := list(filter(has_text, node))):
        node = shown[edge]
    return isinstance(node, Element) and node.matches(_CODE)


def plain_spaces(root: Element) -> None:
    text = root.text
    for odd in filter(text.__contains__, _SPACES + _INVISIBLE):
        parents = root.xpath("descendant::text()[contains(., $odd)]/..", odd=odd)
        for node in chain.from_iterable(cast("list[Element]", parents)):
            if isinstance(node, Text):
                node.data = node.data.translate(_PLAIN)
    if "。" in text and _WRAPPED.search(text):
        _unwrap_lines(root)
    if not unicodedata.is_normalized("NFC", text):
        _compose_letters(root)


def _compose_letters(root: Element) -> None:
    """A letter that can be written in two ways is searched for in one. Code may be about the other."""
    for node in root.descendants:
        if (
            isinstance(node, Text)
            and not node.data.isascii()
            and not (node.parent or root).closest(_VERBATIM)
        ):
            node.data = unicodedata.normalize("NFC", node.data)


def _unwrap_lines(root: Element) -> None:
    """Chinese and Japanese have no spaces, so a line's end in the markup must not become one."""
    for node in root.descendants:
        if isinstance(node, Text) and _WRAPPED.search(node.data) and not (node.parent or root).closest("pre"):
            node.data = _WRAPPED.sub("", node.data)


def _tidy_break(line_break: Element) -> None:
    """A break with no text on one side of it ends a paragraph."""
    for parent in list(islice(line_break.ancestors, _MAX_LIFT)):
        if not isinstance(parent, Element) or parent.tag not in _INLINE or parent.parent is None:
            break
        if _is_edge(line_break.next_siblings):
            parent.insert_after(line_break)
        elif _is_edge(line_break.previous_siblings):
            parent.insert_before(line_break)
        else:
            break
    # The renderer would take emphasis over several lines for a block, and lose the space after it.
    while emphasis := line_break.closest(_ANY_EMPHASIS):
        emphasis.tag = "span"
    if _has_text_next(line_break.previous_siblings) and _has_text_next(line_break.next_siblings):
        return
    if line_break.closest("a[href], code"):
        line_break.replace_with(Text(" "))
    else:
        line_break.tag = "div"


def _is_edge(siblings: Iterator[Node]) -> bool:
    return not any(map(_shows, islice(siblings, _MAX_BLANKS))) and next(siblings, None) is None


def _has_text_next(siblings: Iterator[Node]) -> bool:
    for node in islice(siblings, _MAX_BLANKS):
        if isinstance(node, Element) and node.tag in ("br", "div"):
            return False
        if _shows(node):
            return True
    return False


def _shows(node: Node) -> bool:
    if isinstance(node, Element):
        return node.tag == "img" or has_text(node)
    return isinstance(node, Text) and has_text(node)


def separate_labels(root: Element) -> None:
    """Put a space between neighbours that only a style sheet keeps apart, such as a name and its price."""
    for element in root.select(f"{_LABELS} + {_LABELS}"):
        before = element.previous_sibling
        if isinstance(before, Element) and not element.closest("pre, code"):
            left, right = before.text[-1:], element.text[:1]
            if _starts_anew(left, right) or (element.tag == before.tag == "a" and not element.closest("p")):
                element.insert_before(Text(" "))


def _starts_anew(left: str, right: str) -> bool:
    """Whether two characters are unlikely to belong to one word or number."""
    if not left.isalnum() or WIDE.match(left + right):
        return False
    if right.isalnum():
        return left.isdigit() != right.isdigit() or (right.isupper() and not left.isupper())
    return right in ("$", "€", "£")


def tidy_lines(markdown: str) -> str:
    """Take out the lines that empty elements leave, and needless escapes, except within code."""
    pieces = _FENCED.split(f"\n{markdown}")
    # A split gives prose, a code block and its fence, over and over.
    del pieces[2::3]
    pieces[:-1:2] = [f"{prose}\n" for prose in pieces[:-1:2]]
    pieces[::2] = map(_tidy_prose, pieces[::2])
    return "".join(pieces)[1:].replace(TEX_BACKSLASH, "\\")


def _tidy_prose(prose: str) -> str:
    prose = _BLANK_LINES.sub(r"\n\1\n", prose)
    prose = _BARE_MARKER.sub(r"\1", prose) if " \n" in prose else prose
    if "\\" not in prose:
        return prose
    return "\n".join([unescaped(line) if "\\" in line else line for line in _LINE_END.split(prose)])
