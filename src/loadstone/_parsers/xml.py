"""XML as an indented outline of `name: text` lines."""

from collections.abc import Iterator
from html.entities import entitydefs
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from loadstone._errors import Failed
from loadstone._model import Part
from loadstone._parsers.file import File, too_deep
from loadstone._parsers.plain import read_text

_SCHEMA_HINT = "{http://www.w3.org/2001/XMLSchema-instance}"


def parse(file: File) -> Iterator[Part]:
    if text := read_text(file).strip():
        root = _tree(text)
        _check_nesting(root, file)
        yield Part("\n".join(_outline(root, "")), verbatim=True)


def _tree(text: str) -> Element:
    # Documents do define entities of their own. Expat bounds their growth, and none is fetched.
    parser = DefusedXMLParser(forbid_entities=False)
    parser.entity.update(entitydefs)
    try:
        parser.feed(text)
        root: Element = parser.close()
    except DefusedXmlException as error:
        raise Failed("unreadable", "The XML includes another file. Merge them: xmllint --noent") from error
    except ParseError as error:
        if "amplification" in str(error):
            raise Failed("too-large", "The XML's entities expand to many times the file's size.") from error
        raise Failed("corrupt", f"The XML is not well-formed ({error}). Correct it there.") from error
    return root


def _check_nesting(root: Element, file: File) -> None:
    level = [root]
    for _ in range(file.options.max_nesting):
        if not (level := [child for element in level for child in element]):
            return
    raise too_deep(file)


def _outline(element: Element, indent: str) -> list[str]:
    attributes = [
        f"{indent}  {_local(name)}: {value}"
        for name, value in element.items()
        if value and not name.startswith(_SCHEMA_HINT)
    ]
    label = f"{indent}{_local(element.tag)}:"
    # Elements within running text only mark it up.
    if any(text and text.strip() for text in (element.text, *(child.tail for child in element))):
        return [f"{label} {_running_text(element).strip()}", *attributes]
    lines = attributes
    for child in element:
        lines += _outline(child, indent + "  ")
    return [label, *lines] if lines else []


def _running_text(element: Element) -> str:
    pieces = [element.text or ""]
    for child in element:
        inner = _running_text(child)
        # Keep words apart where only tags stand between them.
        pieces += [inner or " ", child.tail or " "]
    return "".join(pieces).removesuffix(" ") if len(element) and not element[-1].tail else "".join(pieces)


def _local(name: str) -> str:
    return name.rpartition("}")[2]
