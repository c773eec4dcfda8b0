"""Read a listing as it is shown: its language, and its lines with a diff's signs."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TypeAlias

from turbohtml import Element, Node, Text

from loadstone._html.hidden import HIDDEN, conceal
from loadstone._html.markup.line_numbers import drop_numbers_within, is_line, starts_with_number
from loadstone._html.nodes import ClassNames, children, class_of, class_words, name_words, parents, short_text
from loadstone._html.visible import has_text
from loadstone._regex import lazy_regex

# A line's stretches of text, each with its sign.
_Line: TypeAlias = list[tuple[str, str]]

_CODE_WORD = lazy_regex("code(block)?|syntax|(syntax)?highlighter|crayon|enlighter|hljs|monaco|mono|terminal")
_CODE_BOX = (
    "code, .fragment, .highlight, .cm-content, .ace_layer, "
    "[style*=monospace i], [style*=courier i], [style*=consolas i]"
)
# Calls, assignments, brackets, tags, options, prompts and ends of statements.
_CODE_MARK = lazy_regex(r"\w\(|[={}]|</| --?[a-z]|^[$#>] |;$", re.MULTILINE)
INDENTED = lazy_regex(r"[ \xa0]{2,}+\S|[\t\xa0]++\S")
_LANGUAGE = lazy_regex(
    r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush: ?|sourceCode )([\w+#.-]+)"
)
_LANGUAGE_NAME = lazy_regex(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "txt", "wrapper", "container"})

_BLOCKS = ("div", "p", "li", "tr", "pre")
_STRUCTURE = (
    f"{', '.join(_BLOCKS)}, details, [class*=line i]:has(+ [class*=line i]), [data-line]:has(+ [data-line]), "
    "code[class*=language-]:has(+ code)"
)
_CONTROLS = "button, script, style, svg, textarea"
_UNSEEN = f"summary, .visually-hidden, .sr-only, :is({HIDDEN}):not([hidden=until-found])"

SIGNS = ("+", "-", "−")
_SIGN_DATA = ("data-diff", "data-diff-type", "data-code-marker", "data-line-type", "data-type")
_SIGNED_BY_DATA = "[data-diff], [data-diff-type], [data-code-marker], [data-line-type], [data-type]:not(span)"
_MARKED = (
    "ins, del, .ins, .del, [class*=diff], [class*=insert], [class*=delet], [class*=add], [class*=remov], "
    f"{_SIGNED_BY_DATA}"
)
_MAYBE_SIGNED = (
    f"{_MARKED}, :is(td, {', '.join(_BLOCKS)})"
    ":is([class*=ins i], [class*=del i], [class*=add i], [class*=remov i], .new, .old, .plus, .minus, .sub)"
)
_SIGN_NAMES = {
    "+": lazy_regex(r"\+|add(ed|edline|ition)?|ins(ert|erted)?|new|plus"),
    "-": lazy_regex(r"[-−]|del(ete|eted|etedline|etion)?|minus|old|removed?|sub"),
}
# Other names on a word may be those of its syntax, as in "keyword new".
_CHANGE_WORDS = frozenset({"diff", "addition", "deletion", "inserted", "deleted", "added", "removed"})
# Within a longer name, such as "new-line" or "sub-command", these say nothing of a change.
_VAGUE_WORDS = frozenset({"new", "old", "plus", "minus", "sub"})
# The signs of the other formats of diff(1).
_OTHER_SIGNS = ("< ", "> ", "! ")
# Whatever may make a `<pre>` show something other than its text. Most have none of it.
_MARKUP = (
    f":not(span, a, code, b, i, em, br), code + code, [data-line], [data-line-number], {_SIGNED_BY_DATA}"
)
_MARKUP_NAME = lazy_regex(r"line|gutter|diff|\bins|\bdel|insert|delet|add|remov")

# What the markup means is noted in the text, behind a NUL, which the parser never lets through.
_BREAK, _SIGN, _END_OF_SIGN = "\0|", "\0{}", "\0."
_TOKEN = lazy_regex(r"\0.|\n|[^\0\n]+")


def is_named_code(element: Element) -> bool:
    is_named = any(map(_CODE_WORD.fullmatch, class_words(element)))
    return is_named or element.matches(_CODE_BOX)


def looks_like_code(lines: Iterable[Node]) -> bool:
    """For what is only named as code might be, such as "postal-code" or "highlight"."""
    return any(INDENTED.match(text := line.text) or _CODE_MARK.search(text) for line in lines)


def language_of(listing: Element) -> str:
    for element in filter(None, (listing.select_one("code"), listing, *parents(listing, 2))):
        match = _LANGUAGE.search(element.attr("class") or "")
        name = element.attr("data-language") or element.attr("data-lang") or (match[1] if match else "")
        if _LANGUAGE_NAME.fullmatch(name) and name not in _NO_LANGUAGE:
            return name
    return ""


def sign_of(element: Element) -> str:
    """A plus for what a diff adds, a minus for what it removes, or nothing."""
    if element.tag in ("ins", "del"):
        return _named_sign(element.tag)
    data = filter(None, map(element.attr, _SIGN_DATA)) if element.matches(_SIGNED_BY_DATA) else ()
    is_whole = element.tag in (*_BLOCKS, "td") or is_line(element)
    return _named_sign(*data) or _class_sign(class_of(element), is_whole=is_whole)


@lru_cache(maxsize=256)
def _class_sign(classes: str, *, is_whole: bool) -> str:
    words = name_words(classes)
    if not _CHANGE_WORDS.isdisjoint(words):
        return _named_sign(*words)
    telling = (word for word in words if word not in _VAGUE_WORDS)
    return _named_sign(*classes.split(), *telling) if is_whole else ""


def _named_sign(*names: str) -> str:
    return next((sign for name in names for sign, its in _SIGN_NAMES.items() if its.fullmatch(name)), "")


def is_marked_up(listing: Element) -> bool:
    """Whether a `<pre>` may show something other than its text."""
    if listing.select_one(_MARKUP) or starts_with_number(listing):
        return True
    return _MARKUP_NAME.search(ClassNames(listing).text) is not None


def write_lines(listing: Element) -> bool:
    """Leave a `<pre>` with lines that end in line feeds. Returns whether they were given a diff's signs."""
    drop_numbers_within(listing)
    if not listing.select_one(f"{_STRUCTURE}, {_MARKED}"):
        return False
    # These are no part of the code. They are set after it, for the steps that remove them.
    for unseen in listing.select(_UNSEEN):
        conceal(unseen)
    asides = [aside.extract() for aside in listing.select(f"{_CONTROLS}, .visually-hidden")]
    listing.normalize()
    # Editors underline with <ins> too.
    is_underlined = listing.select_one("ins") and not (
        listing.select_one("del, code") or _CODE_MARK.search(listing.text)
    )
    _note_markup(listing)
    lines = list(_lines(listing.text))
    signed = [] if is_underlined else _with_signs(lines)
    listing.text = "\n".join(signed or map(_text, lines)).strip("\n")
    listing.extend(asides)
    return bool(signed)


def _note_markup(listing: Element) -> None:
    rows = listing.select("tr")
    has_sides = rows and any(map(sign_of, listing.select(f"td:is({_MAYBE_SIGNED})")))
    for row in reversed(rows):
        cells = children(row)
        if has_sides or sum(has_text(cell) and short_text(cell, 1) not in SIGNS for cell in cells) < 2:
            _note_sides(cells)
        else:
            # A table of data may stand in a listing too.
            row.text = "\t".join(" ".join(cell.text.split()) for cell in cells)
    parts, marked = listing.select(_STRUCTURE), listing.select(_MAYBE_SIGNED)
    lines = {part for part in parts if part.tag == "tr" or is_line(part)}
    # A box within a line only lays out that line.
    ends = [part for part in parts if part in lines or lines.isdisjoint(parents(part, 4))]
    ends = [part for part in ends if _ends_line(part)]
    blanks = [part for part in ends if (part in lines or part.tag == "li") and _is_blank(part)]
    for part in parts:
        if part.tag in _BLOCKS:
            _drop_layout(part)
    for part in ends:
        part.insert_after(Text(_BREAK))
        if part.tag in _BLOCKS and part.closest("tr") in (None, part):
            part.insert_before(Text(_BREAK))
    for part in blanks:
        part.text = " "
    for part in marked:
        _note_sign(part, sign_of(part))
    for line_break in listing.select("br"):
        line_break.replace_with(Text("\n"))


def _ends_line(part: Element) -> bool:
    """A style sheet puts inline elements on lines of their own if no text stands between them."""
    after = part.next_sibling
    if part.tag in _BLOCKS or not isinstance(after, Element):
        return part.tag in _BLOCKS
    return part.tag == after.tag == "code" or (is_line(part) and is_line(after))


def _is_blank(line: Element) -> bool:
    return not has_text(line) and (line.tag == "tr" or not ("\n" in line.text or line.select_one("br")))


def _drop_layout(block: Element) -> None:
    """White space with a line feed beside a block only lays out the markup."""
    for node in (block.previous_sibling, block.next_sibling):
        if isinstance(node, Text) and "\n" in node.data and node.data.isspace():
            node.extract()


def _note_sides(cells: list[Element]) -> None:
    """Each cell of code is a line, with any sign from the cell before. Two sides that agree are one line."""
    sign, shown = "", None
    for cell in cells:
        _drop_layout(cell)
        if cell != cells[-1] and (mark := _named_sign(short_text(cell, 1))):
            sign = mark
            cell.clear()
        elif not has_text(cell) or (cell.text == shown and not sign and not sign_of(cell)):
            cell.clear()
        else:
            shown = cell.text
            cell.insert_after(Text(_BREAK))
            _note_sign(cell, sign)
            sign = ""


def _note_sign(part: Element, sign: str) -> None:
    if sign:
        part.insert(0, Text(_SIGN.format(sign)))
        part.append(Text(_END_OF_SIGN))


def _lines(noted: str) -> Iterator[_Line]:
    """The sign of a whole line outranks those of its words."""
    line: _Line = []
    signs: list[str] = []
    for token in _TOKEN.findall(noted):
        if token == "\n" or (token == _BREAK and line):
            yield line
            line = []
        elif token == _END_OF_SIGN:
            del signs[-1:]
        elif token[0] != "\0":
            line.append((token, signs[0] if signs else ""))
        elif token != _BREAK:
            signs.append(token[1])
    yield line


def _text(line: _Line, without: str | None = None) -> str:
    return "".join(piece for piece, sign in line if sign != without).rstrip()


def _with_signs(lines: list[_Line]) -> list[str]:
    """The lines as a unified diff, unless nothing is marked or the text has its signs already."""
    marked = [(line, {sign for _, sign in line if sign}) for line in lines]
    starts = ((_text(line).lstrip()[:2], sign) for line, signs in marked for sign in signs)
    if all(_named_sign(start[:1]) == sign or start in _OTHER_SIGNS for start, sign in starts):
        return []
    written = []
    for line, signs in marked:
        old, new = _text(line, without="+"), _text(line, without="-")
        if not signs:
            written.append(f" {old}".rstrip())
        if "-" in signs:
            written.append(f"-{old}")
        if "+" in signs or (signs and new):
            written.append(f"+{new}")
    return written
