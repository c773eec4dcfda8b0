"""XML as an indented outline of `name: text` lines."""

import dataclasses
import re
from collections.abc import Iterator
from html.entities import html5
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.data_urls import without_pictures
from loadstone._parsers.file import File, check_entity_growth, too_deep
from loadstone._parsers.pictures import Pictures
from loadstone._parsers.plain import read_text
from loadstone._text.symbols import shift_mark

_DECLARED = re.compile(rb"""<\?xml[^<>]*?encoding\s*+=\s*+["'](?!utf|us-ascii)([\w.-]++)""", re.IGNORECASE)
_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"
# Elements that format part of a word or a number, in XHTML, JATS, DocBook, DITA, TEI and others.
_FORMATTING = frozenset(
    {
        "b",
        "i",
        "u",
        "em",
        "strong",
        "span",
        "font",
        "bold",
        "italic",
        "underline",
        "sc",
        "emphasis",
        "emph",
        "hi",
    }
)
_OPENING = re.compile(r"[^\W_]|~~")
_STRUCK = ("del", "strike")
# MathML whose bare text would read a half as 1 2.
_STACKED = ("mfrac", "msup", "msub", "msubsup", "msqrt", "mroot")
_RAISED = {"sup": True, "super": True, "superscript": True, "sub": False, "subscript": False, "inf": False}


class _Builder(TreeBuilder):
    """Gathers what is no part of the tree."""

    def __init__(self) -> None:
        super().__init__()
        self.comments: list[str] = []

    def comment(self, text: str | None) -> Element:
        self.comments.append(text or "")
        return super().comment(text)

    def pi(self, target: str, text: str | None = None) -> Element:
        self.comments.append(f"{target} {text or ''}")
        return super().pi(target, text)


def parse(file: File) -> Iterator[Part]:
    if text := read_text(_as_declared(file)).strip():
        root = _tree(text, builder := _Builder())
        _check_nesting(root, file)
        file.omit("comments", "\n".join(builder.comments))
        yield Part("\n".join(_Outline(file).lines(root, "")), verbatim=True)


def _as_declared(file: File) -> File:
    """Converters write UTF-8 and leave their source's declaration, and a declared UTF-8 is only a habit."""
    data = file.read()
    if file.charset or not (declared := _DECLARED.match(data)):
        return file
    try:
        data.decode()
    except UnicodeDecodeError:
        label = declared[1].decode().lower()
        return dataclasses.replace(file, charset="cp1252" if label == "iso-8859-1" else label)
    return file


def _tree(text: str, builder: TreeBuilder) -> Element:
    # Documents do define entities of their own. Expat bounds their growth, and none is fetched.
    parser = DefusedXMLParser(target=builder, forbid_entities=False)
    parser.entity.update({name.removesuffix(";"): text for name, text in html5.items()})
    try:
        parser.feed(text)
        root: Element = parser.close()
    except DefusedXmlException as error:
        raise Failed("unreadable", "The XML includes another file. Merge them: xmllint --noent") from error
    except ParseError as error:
        check_entity_growth(error)
        raise Failed("corrupt", f"The XML is not well-formed ({error}). Correct it there.") from error
    return root


def _check_nesting(root: Element, file: File) -> None:
    level = [root]
    for _ in range(file.options.max_nesting):
        if not (level := [child for element in level for child in element]):
            return
    raise too_deep(file)


class _Outline:
    def __init__(self, file: File) -> None:
        self._file, self._pictures = file, Pictures(file)

    def lines(self, element: Element, indent: str) -> list[str]:
        name = _local(element.tag)
        lines = [f"{indent}  {attribute}" for attribute in self._attributes(element)]
        # Elements within running text only mark it up.
        texts = (element.text, *(child.tail for child in element))
        if any(text and text.strip() for text in texts) or _is_formula(element):
            formats: list[str] = []
            text = without_pictures(self._running_text(element, formats), self._pictures).strip()
            return [f"{indent}{name}: {text}".rstrip(), *lines, *(f"{indent}  {each}" for each in formats)]
        for child in element:
            lines += self.lines(child, indent + "  ")
        if not lines:
            self._file.omit("empty-fields", name)
        return [f"{indent}{name}:", *lines] if lines else []

    def _attributes(self, element: Element) -> list[str]:
        written = []
        for name, value in element.items():
            if name.startswith(_SCHEMA_HINT):
                self._file.omit("peripheral", f"{_local(name)}: {value}")
            elif text := without_pictures(value, self._pictures):
                written.append(f"{_local(name)}: {text}")
            else:
                self._file.omit("empty-fields", _local(name))
        return written

    def _running_text(self, element: Element, formats: list[str]) -> str:
        """An attribute follows its element's text, as a unit does. Those of formatting go to `formats`."""
        if _is_formula(element):
            return _tex(element)
        pieces = [element.text or ""]
        for child in element:
            name, attributes = _local(child.tag).lower(), self._attributes(child)
            inner, tail = self._running_text(child, formats), child.tail or ""
            before = (pieces[-1] or " ")[-1]
            if name in _STRUCK and inner.strip():
                inner = f"~~{inner.strip()}~~"
            is_raised = _is_raised(child, name)
            if is_raised is not None or name in _FORMATTING:
                formats += [f"{name} {attribute}" for attribute in attributes]
            elif attributes:
                inner += f" ({', '.join(attributes)})"
            if is_raised is not None:
                opening = shift_mark(before, inner, is_raised=is_raised)
                closing = " " * (inner[-1:].isdigit() and tail[:1].isdigit())
            elif name in _FORMATTING:
                opening = closing = ""
            else:
                opening, closing = _gap(before, inner or tail), _gap(inner, tail or "a")
            pieces += filter(None, [opening, inner, closing, tail])
        return "".join(pieces)


def _is_formula(element: Element) -> bool:
    return _local(element.tag) == "math" and any(_local(each.tag) in _STACKED for each in element.iter())


def _tex(formula: Element) -> str:
    from loadstone._html.markup.mathml import tex_of_markup  # slow to import

    for each in formula.iter():
        each.tag = _local(each.tag)
    return f"${tex_of_markup(tostring(formula, 'unicode', short_empty_elements=False))}$"


def _is_raised(element: Element, name: str) -> bool | None:
    """False if it is lowered, and None if it is neither."""
    names = (name, *element.attrib.values()) if name in _FORMATTING else (name,)
    return next((_RAISED[each] for each in names if each in _RAISED), None)


def _gap(before: str, after: str) -> str:
    """Keeps words and numbers apart where only a tag stands between them."""
    return " " if before[-1:].strip() and before[-1] not in "([“‘\"'$€£/" and _OPENING.match(after) else ""


def _local(name: str) -> str:
    return name.rpartition("}")[2]
