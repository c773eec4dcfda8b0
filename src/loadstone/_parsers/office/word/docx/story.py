"""The content of one part of a DOCX file: the body, the notes, the comments, a header or a footer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._omissions import count_words
from loadstone._parsers.office.equations.omml import formula
from loadstone._parsers.office.model import (
    TICKED,
    UNTICKED,
    Gap,
    Look,
    Node,
    Omitted,
    Paragraph,
    Span,
    plain_text,
)
from loadstone._parsers.office.parts import NO_LINK, Package, chosen, number
from loadstone._parsers.office.styles import heading_of
from loadstone._parsers.office.word.docx.bindings import Bindings
from loadstone._parsers.office.word.docx.drawings import drawing
from loadstone._parsers.office.word.docx.lists import Lists
from loadstone._parsers.office.word.docx.open_fields import OpenFields
from loadstone._parsers.office.word.docx.styles import Cascade, Styles, is_on, value_of
from loadstone._parsers.office.word.docx.tables import table
from loadstone._parsers.office.word.fields import field, linked

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CONTENT = frozenset(["t", "delText", "sym", "symEx", "chart", "relIds", "blip"])
# What shows in place of a longer prompt is a template's own text, which is worth reading.
_MOST_WORDS_OF_PROMPT = 10


class Shared(NamedTuple):
    """What all of a file's stories use."""

    package: Package
    styles: Styles
    lists: Lists
    bindings: Bindings
    # What a reference to a note or a comment, or to a part to import, puts in the text.
    referred: Callable[[Element, str], list[Node]]
    imported: Callable[[str], list[Node]]


class _Scope(NamedTuple):
    cascade: Cascade = Cascade()
    # The kind of omission, if all within is left out.
    omitted: str = ""


class Story:
    def __init__(self, shared: Shared, part: str) -> None:
        self._shared, self._part, self._styles = shared, part, shared.styles
        self._links = shared.package.links(part)
        self._fields = OpenFields()
        # The last paragraph, if its mark is deleted, so that the next runs on from it.
        self._unended: Paragraph | None = None

    def read(self, parent: Iterable[Element], scope: _Scope | None = None) -> list[Node]:
        nodes: list[Node] = []
        self._add(parent, nodes, scope or _Scope())
        return nodes

    def _add(self, elements: Iterable[Element], nodes: list[Node], scope: _Scope) -> None:
        """An element that is not known may still hold paragraphs or runs."""
        for element in elements:
            match element.tag:
                case "r":
                    self._add_run(element, nodes, scope)
                case "p":
                    self._add_paragraph(element, nodes, scope)
                case "pPr" | "sectPr" | "sdtPr" | "sdtEndPr" | "tcPr" | "rPr":
                    pass
                case "tbl":
                    nodes += self._table(element, scope)
                case "del" | "moveFrom":
                    self._add(element, nodes, scope._replace(omitted="deleted"))
                case "hyperlink":
                    self._add_link(element, nodes, scope)
                case "fldSimple":
                    nodes += _unless(
                        scope.omitted, field(element.get("instr", ""), self.read(element, scope))
                    )
                case "sdt":
                    self._add_control(element, nodes, scope)
                case "oMath" | "oMathPara":
                    nodes += _unless(scope.omitted, [formula(element)])
                case "altChunk":
                    part = self._shared.package.target(self._part, element.get("r:id"))
                    nodes += _unless(scope.omitted, self._shared.imported(part))
                case "AlternateContent":
                    self._add(_branch(element), nodes, scope)
                case _:
                    self._add(element, nodes, scope)

    def _add_paragraph(self, element: Element, nodes: list[Node], scope: _Scope) -> None:
        properties = element.find("pPr")
        name = self._styles.named("paragraph", value_of(properties, "pStyle"))
        style, cascade = self._styles.paragraph(name), Cascade(scope.cascade.table, name)
        paragraph = Paragraph(
            [], style.role.heading, is_quote=style.role.is_quote, is_code=style.role.is_code
        )
        list_id, level, mark = style.list_id, style.level, None
        if properties is not None:
            mark = properties.find("rPr")
            if outline := value_of(properties, "outlineLvl"):
                paragraph.heading = paragraph.heading or heading_of(number(outline, -1))
            if (numbered := properties.find("numPr")) is not None:
                list_id = value_of(numbered, "numId") or list_id
                level = number(depth) if (depth := value_of(numbered, "ilvl")) else level
        is_deleted = mark is not None and (mark.find("del") is not None or mark.find("moveFrom") is not None)
        if list_id and not is_deleted and scope.omitted != "deleted":
            paragraph.label, paragraph.level = self._shared.lists.item(list_id, level, name)
        if nodes and nodes[-1] is self._unended:
            paragraph.content = self._unended.content
            paragraph.content += [Omitted("deleted", [Span("\n")]), Gap()]
            nodes.pop()
        else:
            self._fields.enter(paragraph.content)
        self._add(element, paragraph.content, _Scope(cascade, scope.omitted))
        self._unended = paragraph if is_deleted else None
        if paragraph.label and all(isinstance(node, Omitted | Gap) for node in paragraph.content):
            nodes += _unless(scope.omitted or "hidden" * self._styles.run(mark, cascade)[1], [paragraph])
        else:
            nodes.append(paragraph)

    def _add_run(self, run: Element, nodes: list[Node], scope: _Scope) -> None:
        look, is_hidden = self._styles.run(run.find("rPr"), scope.cascade)
        omitted = scope.omitted or "hidden" * is_hidden
        for element in run:
            if (tag := element.tag) == "t" and not omitted:
                nodes.append(Span(element.text or "", look))
            elif tag == "fldChar":
                self._fields.mark(element, nodes, omitted)
            elif tag == "instrText":
                self._fields.instruct("" if omitted == "deleted" else element.text or "")
            elif tag != "rPr":
                nodes += _unless(omitted, self._in_run(element, look, scope.cascade, omitted))

    def _in_run(self, element: Element, look: Look, cascade: Cascade, omitted: str) -> list[Node]:
        match tag := element.tag:
            case "t":
                return [Span(element.text or "", look)]
            case "delText":
                return _unless("" if omitted else "deleted", [Span(element.text or "", look)])
            case "sym":
                code = number(element.get("char"), 32, base=16) & 0xFFFF
                return [Span(chr(code), look._replace(font=element.get("font") or look.font))]
            case "symEx":
                return [Span(chr(number(element.get("char"), 32, base=16) % 0x110000), look)]
            case "footnoteReference" | "endnoteReference" | "commentReference":
                return self._shared.referred(element, omitted)
            case "ruby":
                base, guide = (
                    [node for part in element.iterfind(name) for node in self.read(part, _Scope(cascade))]
                    for name in ("rubyBase", "rt")
                )
                return [*base, Omitted("reading-guides", guide)]
            case "drawing" | "pict" | "object":
                return drawing(self._shared.package, self._part, element, self._box)
            case "oMath" | "oMathPara":
                return [formula(element)]
            case "AlternateContent":
                return [
                    node for each in _branch(element) for node in self._in_run(each, look, cascade, omitted)
                ]
        return [Span(_CHARACTERS[tag], look._replace(font=""))] if tag in _CHARACTERS else self.read(element)

    def _box(self, content: Element) -> list[Node]:
        return Story(self._shared, self._part).read(content)

    def _add_link(self, element: Element, nodes: list[Node], scope: _Scope) -> None:
        link, start = self._links.get(element.get("r:id", ""), NO_LINK), len(nodes)
        self._add(element, nodes, scope)
        if link.is_external:
            anchor = element.get("anchor")
            nodes[start:] = linked(nodes[start:], f"{link.target}#{anchor}" if anchor else link.target)

    def _add_control(self, control: Element, nodes: list[Node], scope: _Scope) -> None:
        properties, start = control.find("sdtPr"), len(nodes)
        self._add(control, nodes, scope)
        if properties is None:
            return
        content, text = nodes[start:], plain_text(nodes[start:])
        if (box := properties.find("checkbox")) is not None:
            if not text.strip():
                nodes += _unless(scope.omitted, [Span(TICKED if is_on(box, "checked") else UNTICKED)])
        elif (bound := self._shared.bindings.value(properties)).split() not in ([], text.split()):
            is_hidden = control.find(".//rPr/vanish") is not None
            nodes[start:] = [
                Omitted("placeholders", content),
                *_unless(scope.omitted or "hidden" * is_hidden, [Span(bound)]),
            ]
        elif is_on(properties, "showingPlcHdr") and not bound and count_words(text) <= _MOST_WORDS_OF_PROMPT:
            nodes[start:] = [Omitted("placeholders", content)]

    def _table(self, element: Element, scope: _Scope) -> list[Node]:
        cascade = Cascade(self._styles.named("table", value_of(element.find("tblPr"), "tblStyle")))
        return table(
            element, lambda cell, omitted: self.read(cell, _Scope(cascade, scope.omitted or omitted))
        )


def _branch(alternatives: Element) -> list[Element]:
    """The richest may be in markup that we don't know. Then a later one has the text."""
    known = (each for each in alternatives if any(inner.tag in _CONTENT for inner in each.iter()))
    return list(next(known, ())) or chosen(alternatives)


def _unless(omitted: str, nodes: list[Node]) -> list[Node]:
    return [Omitted(omitted, nodes)] if omitted and nodes else nodes
