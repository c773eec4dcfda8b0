"""Reads the text of an OpenDocument page, slide or shape, which all hold the same things."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from loadstone._parsers.office.model import (
    BULLET,
    PLAIN,
    Footnote,
    Formula,
    Gap,
    Look,
    Node,
    Omitted,
    Paragraph,
    Span,
    comment,
)
from loadstone._parsers.office.odf import forms
from loadstone._parsers.office.odf.charts import chart
from loadstone._parsers.office.odf.document import OpenDocument, is_undisplayed
from loadstone._parsers.office.odf.lists import Labels, List
from loadstone._parsers.office.odf.objects import picture_of, shown_in
from loadstone._parsers.office.odf.tables import table
from loadstone._parsers.office.parts import number

_WHITE_SPACE = re.compile(r"[ \t\r\n]{2,}+|[\t\r\n]")
_MOST_SPACES = 200
# Each piece of a link repeats its address.
_LONGEST_ADDRESS = 2100
_PARAGRAPHS = ("p", "h")
# Shapes that stand within a paragraph hold paragraphs of their own. A "measure" is a field too.
_SHAPES = """g custom-shape rect line polyline polygon regular-polygon path circle ellipse connector caption
    measure scene"""
_NO_TEXT = """forms script event-listeners enhanced-geometry number object object-ole
    binary-data image-map"""
_OMITTED = {"ruby-text": "reading-guides", "placeholder": "placeholders"}
_PAGE_FIELDS = ("page-number", "page-count")


class _Context(NamedTuple):
    look: Look = PLAIN
    is_hidden: bool = False
    # Elsewhere, what stands between tags is no text.
    in_paragraph: bool = False
    in_list: List | None = None


class Reader:
    """Reads one document's elements, in order. Comments are gathered, to follow the text."""

    def __init__(self, document: OpenDocument, *, is_master: bool = False) -> None:
        self._document, self._is_master = document, is_master
        self._styles = document.master_styles if is_master else document.styles
        self._labels = Labels(self._styles)
        self._comments: list[Node] = []
        # Tracked deletions by their ids, and those that the text at hand is within.
        self._deletions: dict[str, Element] = {}
        self._deleting: set[str] = set()
        self._after_space = True
        self._readers: dict[str, Callable[[Element, _Context], list[Node]]] = {
            **dict.fromkeys(_NO_TEXT.split(), lambda *_: []),
            **dict.fromkeys(_PARAGRAPHS, self._paragraph),
            **dict.fromkeys(("span", "a"), self._span),
            **dict.fromkeys(("s", "tab", "line-break"), self._space),
            **dict.fromkeys(("list", "numbered-paragraph"), self._list),
            **dict.fromkeys(("change", "change-start", "change-end"), self._change),
            **dict.fromkeys(("frame", "control", *_SHAPES.split()), self._shape),
            "tracked-changes": self._tracked_changes,
            "section": self._section,
            "table": self._table,
            "note": self._note,
            "annotation": self._annotation,
            "fieldmark": lambda field, context: self._in_place(forms.fieldmark(field), context),
        }

    def content(self, elements: Iterable[Element]) -> list[Node]:
        return [node for element in elements for node in self._read(element, _Context())]

    def remarks(self) -> list[Node]:
        """The comments met so far, and the deletions whose place the text did not mark."""
        unplaced = [node for deletion in self._deletions.values() for node in self._deleted(deletion)]
        comments, self._comments, self._deletions = self._comments, [], {}
        return [*unplaced, *comments]

    def fill(self, family: str, style: str, area: Element) -> list[Node]:
        """The picture behind a page or a shape, which may be all that it shows."""
        image = self._styles.fill(family, style)
        return [] if image is None else [picture_of(image, area, self._document)]

    def _read(self, element: Element, context: _Context) -> list[Node]:
        return self._readers.get(element.tag, self._field)(element, context)

    def _within(self, element: Element, context: _Context) -> list[Node]:
        nodes = self._text(element.text, context)
        for child in element:
            nodes += self._read(child, context)
            nodes += self._text(child.tail, context)
        return nodes

    def _text(self, text: str | None, context: _Context) -> list[Node]:
        if not (text and context.in_paragraph):
            return []
        if "  " in text or not text.isprintable():
            text = _WHITE_SPACE.sub(" ", text)
        if context.is_hidden or self._deleting:
            self._after_space = False  # a space after it is needed, whether or not it is loaded
        else:
            text, self._after_space = text.removeprefix(" " * self._after_space), text[-1] == " "
        return self._in_place([Span(text, context.look)], context) if text else []

    def _space(self, element: Element, context: _Context) -> list[Node]:
        count = min(number(element.get("c"), 1), _MOST_SPACES)
        text = {"tab": "\t", "line-break": "\n"}.get(element.tag, " " * count)
        self._after_space = False
        return self._in_place([Span(text, context.look)], context)

    def _in_place(self, nodes: list[Node], context: _Context) -> list[Node]:
        """Content shares the fate of the text around it."""
        if self._deleting:
            return [Omitted("deleted", nodes)]
        return [Omitted("hidden", nodes)] if context.is_hidden else nodes

    def _left_out(self, kind: str, read: Callable[[], list[Node]]) -> list[Node]:
        """With the comments on it."""
        first = len(self._comments)
        nodes = read()
        self._comments[first:] = [Omitted(kind, [each]) for each in self._comments[first:]]
        return [Omitted(kind, nodes)]

    def _field(self, element: Element, context: _Context) -> list[Node]:
        """Fields store the text that they show, and whatever is unknown is taken for a mere wrapper."""
        kind = _OMITTED.get(element.tag, "")
        if element.get("showing-place-holder") == "true":
            kind = "placeholders"
        elif element.tag in _PAGE_FIELDS and self._is_master:
            kind = "page-numbers"
        elif element.get("is-hidden") == "true" or element.get("display") == "none":
            return self._within(element, context._replace(is_hidden=True))
        return [Omitted(kind, self._within(element, context))] if kind else self._within(element, context)

    def _styled(self, family: str, element: Element, context: _Context) -> _Context:
        name = element.get("style-name", "")
        display = self._styles.properties(family, name).get("display")
        is_hidden = display == "none" if display else context.is_hidden
        return _Context(self._styles.look(family, name, context.look), is_hidden, context.in_paragraph)

    def _span(self, element: Element, context: _Context) -> list[Node]:
        context = self._styled("text", element, context)
        if 0 < len(address := element.get("href", "")) < _LONGEST_ADDRESS and not address.startswith("#"):
            context = context._replace(look=context.look._replace(link=address))
        return self._within(element, context)

    def _paragraph(self, element: Element, context: _Context, label: str | None = None) -> list[Node]:
        """`label` is for a paragraph of a list."""
        switches = (*element.findall("hidden-paragraph"), *element.findall("span/hidden-paragraph"))
        if not context.is_hidden and any(map(is_undisplayed, switches)):
            return self._left_out("hidden", lambda: self._shown_paragraph(element, context, label))
        return self._shown_paragraph(element, context, label)

    def _shown_paragraph(self, element: Element, context: _Context, label: str | None) -> list[Node]:
        role = self._styles.role(element.get("style-name", ""))
        heading = max(number(element.get("outline-level"), 1), 1) if element.tag == "h" else 0
        if element.get("is-list-header") == "true":
            label = ""
        elif heading and label is None:
            label = self._labels.heading(element, heading)
        after_space, self._after_space = self._after_space, True
        content = self._within(element, self._styled("paragraph", element, _Context(in_paragraph=True)))
        self._after_space = after_space
        paragraph = Paragraph(content, heading or role.heading, element.findtext("number") or label or "")
        if heading and not content and paragraph.label != BULLET:  # "Chapter 1" may be all that it says
            paragraph.content, paragraph.label = [Span(paragraph.label)], ""
        paragraph.level = context.in_list.depth if context.in_list else 0
        paragraph.is_quote, paragraph.is_code = role.is_quote, role.is_code
        kinds = {
            node.kind if isinstance(node, Omitted) else "" for node in content if not isinstance(node, Gap)
        }
        if kinds in ({"hidden"}, {"deleted"}):  # its number goes with it
            return [Omitted(kinds.pop(), [paragraph])]
        return [paragraph] if paragraph.content or paragraph.label or paragraph.is_code else []

    def _list(self, element: Element, context: _Context) -> list[Node]:
        within = self._labels.begin(element, context.in_list)
        context, nodes = _Context(in_list=within), []
        for item in element if element.tag == "list" else [element]:
            is_labelled = item.tag == "list-header"
            for child in item if item.tag not in _PARAGRAPHS else [item]:
                if child.tag in _PARAGRAPHS:
                    label = (
                        "" if is_labelled else self._labels.item(within, item, child.get("style-name", ""))
                    )
                    stored = "" if is_labelled else item.findtext("number")
                    nodes += self._paragraph(child, context, stored or label)
                    is_labelled = True
                else:
                    nodes += self._read(child, context)
        return nodes

    def _section(self, element: Element, _: _Context) -> list[Node]:
        if is_undisplayed(element):
            return self._left_out("hidden", lambda: self.content(element))
        return self.content(element)

    def _table(self, element: Element, _: _Context) -> list[Node]:
        nodes = table(element, self.content, self._document.container)
        is_hidden = self._styles.properties("table", element.get("style-name", "")).get("display") == "false"
        return [Omitted("hidden", nodes)] if is_hidden else nodes

    def _note(self, element: Element, context: _Context) -> list[Node]:
        return self._anchored(lambda: [Footnote(self.content(element.iterfind("note-body")))], context)

    def _anchored(self, read: Callable[[], list[Node]], context: _Context) -> list[Node]:
        return self._left_out("hidden", read) if context.is_hidden else self._in_place(read(), context)

    def _annotation(self, element: Element, context: _Context) -> list[Node]:
        remark = comment(element.findtext("creator") or element.get("author", ""), self.content(element))
        self._comments += self._in_place([remark], context)
        return []

    def _shape(self, element: Element, context: _Context) -> list[Node]:
        if element.tag == "measure" and "kind" in element.attrib:
            return self._within(element, context)
        if is_undisplayed(element) or element.get("layer") in self._document.hidden_layers:
            context = context._replace(is_hidden=True)
        if element.get("placeholder") == "true":
            return [Omitted("placeholders", self.content(element))]
        return self._anchored(lambda: self._drawn(element, context), context)

    def _drawn(self, shape: Element, context: _Context) -> list[Node]:
        if shape.tag == "control":
            control = self._document.controls.pop(shape.get("control", ""), None)
            return [] if control is None else forms.control(control)
        texts = dict.fromkeys(each.text or "" for each in shape if each.tag in ("title", "desc"))
        descriptions: list[Node] = [Paragraph([Span(text)]) for text in texts if text.strip()]
        shown = shown_in(shape, self._document, _read_object) if shape.tag == "frame" else []
        if shown and isinstance(shown[0], Formula):
            self._after_space = False
            return [*shown, Omitted("repeated", descriptions)]
        gap = [Gap()] if shape.get("anchor-type") == "as-char" else []
        self._after_space &= not gap
        fill = self.fill("graphic", shape.get("style-name", ""), shape)
        return [*gap, *descriptions, *shown, *fill, *self.content(shape)]

    def _tracked_changes(self, element: Element, _: _Context) -> list[Node]:
        for region in element:
            for deletion in region.iterfind("deletion"):
                self._deletions[region.get("id", "")] = deletion
            for note in region.iterfind("*/change-info[p]"):
                self._comments.append(comment(note.findtext("creator", ""), self.content(note)))
        return []

    def _change(self, mark: Element, _: _Context) -> list[Node]:
        """Deleted text is stored apart from its mark, or else stays between two marks."""
        name = mark.get("change-id", "")
        self._deleting.discard(name)
        if (deletion := self._deletions.pop(name, None)) is None:
            return []
        if mark.tag == "change-start" and name in self._document.ended_changes:
            self._deleting.add(name)
        return [*self._deleted(deletion), *[Gap()] * (len(deletion.findall("p")) > 1)]

    def _deleted(self, deletion: Element) -> list[Node]:
        """Its lists must not count towards those that remain."""
        labels, self._labels, after_space = self._labels, Labels(self._styles), self._after_space
        content = [child for child in deletion if child.tag != "change-info"]
        nodes = self._left_out("deleted", lambda: self.content(content))
        self._labels, self._after_space = labels, after_space
        return nodes


def read_body(document: OpenDocument, reader: Reader) -> list[Node]:
    return chart(document, reader.content) if document.body.tag == "chart" else reader.content(document.body)


def _read_object(document: OpenDocument) -> list[Node]:
    reader = Reader(document)
    return [*read_body(document, reader), *reader.remarks()]
