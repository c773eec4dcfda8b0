"""An RTF file's text, as a tree of paragraphs and tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from loadstone._model import Part
from loadstone._parsers.file import File
from loadstone._parsers.office.margins import margin
from loadstone._parsers.office.model import (
    Embedded,
    Footnote,
    Gap,
    Look,
    Node,
    Omitted,
    Paragraph,
    Span,
    comment,
)
from loadstone._parsers.office.properties import stated
from loadstone._parsers.office.styles import shift_of
from loadstone._parsers.office.word.legacy import paragraph_of
from loadstone._parsers.office.word.rtf import objects
from loadstone._parsers.office.word.rtf.bare_text import bare_text
from loadstone._parsers.office.word.rtf.definitions import (
    NO_STYLE,
    OldList,
    label_of,
    lists_of,
    properties_of,
    styles_of,
)
from loadstone._parsers.office.word.rtf.syntax import NOT_TEXT, RtfGroup, RtfText, tree_of_rtf
from loadstone._parsers.office.word.story import CellLayout, RowLayout, WordStory
from loadstone._parsers.office.writer import Writer
from loadstone._text import title_of

_CHARACTER_WORDS = frozenset(["b", "i", "strike", "striked", "v", "deleted", "mvf", "cs"])
_PARAGRAPH_WORDS = frozenset(["s", "intbl", "itap", "ls", "ilvl", "outlinelevel"])
_SHIFTS = {"super": 1, "sub": -1, "nosupersub": 0}
# By its group's name, a margin's place, and the setting without which no page shows it.
_MARGINS = {
    place + pages: (place, setting)
    for place in ("header", "footer")
    for pages, setting in {"": "", "r": "", "l": "facingp", "f": "titlepg"}.items()
}


def parse(file: File) -> Iterator[Part]:
    writer, document = Writer(file), _document(file, file.read())
    text = _written(writer, document)
    writer.refuse_mere_pictures()
    yield Part(text, {"title": title_of(text)} | stated(properties_of(document.find("info"))))


def rtf_markdown(file: File, data: bytes) -> str:
    """For RTF within another file, which gets its warnings, omissions and attachments."""
    return _written(Writer(file), _document(file, data))


def _document(file: File, data: bytes) -> RtfGroup:
    document, is_whole = tree_of_rtf(file, data)
    if not is_whole:
        file.warn("The RTF breaks off before its end, so text may be missing. Get a whole copy.")
    return document


def _written(writer: Writer, document: RtfGroup) -> str:
    reader = _Reader(document)
    return writer.write(reader.body(), bare_text(document), reader.asides())


@dataclass
class _Flow:
    """A story, and what is set for its coming paragraph and row. Groups don't bound those."""

    story: WordStory = field(default_factory=WordStory)
    row: RowLayout = field(default_factory=RowLayout)
    cell: CellLayout = field(default_factory=CellLayout)
    label: RtfGroup | None = None
    old_list: OldList = field(default_factory=OldList)


class _Reader:
    def __init__(self, document: RtfGroup) -> None:
        self._document, self._lists = document, lists_of(document)
        self._styles = styles_of(document.find("stylesheet"))
        self._flow = _Flow()
        # The control words in force. Each is replaced, never changed, so a group's end can restore it.
        self._characters: dict[str, int] = {}
        self._paragraph: dict[str, int] = {}
        self._comments: list[Node] = []
        # Each one's group's name and its content; and the settings that say which of them show.
        self._margins: list[tuple[str, list[Node]]] = []
        self._page_settings: set[str] = set()
        self._author = ""

    def body(self) -> list[Node]:
        return self._story(self._document)

    def asides(self) -> list[Node]:
        seen, nodes = set[str](), self._comments
        for name, content in self._margins:
            place, setting = _MARGINS[name]
            nodes += margin(place, content, seen, is_shown=not setting or setting in self._page_settings)
        return nodes

    def _story(self, group: RtfGroup) -> list[Node]:
        outer = self._flow, self._characters, self._paragraph
        self._flow, self._characters, self._paragraph = _Flow(), {}, {}
        self._items(group)
        blocks = self._flow.story.finish(self._next_paragraph())
        self._flow, self._characters, self._paragraph = outer
        return blocks

    def _items(self, group: RtfGroup) -> None:
        for item in group.items:
            if isinstance(item, RtfText):
                self._add(Span(str(item), self._look(item.font.name)))
            elif isinstance(item, RtfGroup):
                outer = self._characters, self._paragraph
                self._group(item)
                self._characters, self._paragraph = outer
            else:
                self._control(*item)

    def _add(self, node: Node) -> None:
        self._flow.story.add(node, self._omission())

    def _look(self, font: str = "") -> Look:
        get = self._characters.get
        is_struck = bool(get("strike") or get("striked"))
        return Look(bool(get("b")), bool(get("i")), is_struck, get("shift") or get("position", 0), font)

    def _omission(self) -> str:
        get = self._characters.get
        if get("deleted") or get("mvf"):
            return "deleted"
        by_paragraph = self._styles.get(self._paragraph.get("s", 0), NO_STYLE).words.get("v", 0)
        by_character = self._styles.get(get("cs", -1), NO_STYLE).words.get("v", 0)
        return "hidden" if get("v", by_paragraph != by_character) else ""

    def _control(self, word: str, number: int) -> None:
        if word in _CHARACTER_WORDS:
            self._characters = self._characters | {word: number}
        elif word in _PARAGRAPH_WORDS:
            self._paragraph = self._paragraph | {word: number}
        elif word in _SHIFTS:
            self._characters = self._characters | {"shift": _SHIFTS[word] * bool(number)}
        elif word in ("up", "dn"):
            self._characters = self._characters | {"position": shift_of(number if word == "up" else -number)}
        elif word == "plain":
            self._characters = {}
        elif word == "pard":
            self._paragraph = {}
            self._flow.old_list.define(None)
        elif word in ("facingp", "titlepg"):
            self._page_settings.add(word)
        elif word == "chpgn":
            self._add(Omitted("page-numbers", []))
        elif word in ("par", "sect"):
            self._flow.story.end_paragraph(self._next_paragraph(), self._depth(), self._omission())
        else:
            self._table_control(word, number)

    def _table_control(self, word: str, number: int) -> None:
        flow = self._flow
        match word:
            case "cell" | "nestcell":
                flow.story.end_cell(self._next_paragraph(), 1 if word == "cell" else max(self._depth(), 2))
            case "row" | "nestrow":
                flow.story.end_row(flow.row, 1 if word == "row" else max(self._depth(), 2))
            case "trowd":
                flow.row, flow.cell = RowLayout(), CellLayout()
            case "trleft":
                flow.row.left = number
            case "trhdr":
                flow.row.is_header = bool(number)
            case "clmrg":
                flow.cell.joins_left = True
            case "clvmrg":
                flow.cell.joins_above = True
            case "cellx":
                flow.cell.right = number
                flow.row.cells.append(flow.cell)
                flow.cell = CellLayout()

    def _depth(self) -> int:
        return max(self._paragraph.get("itap", 0), self._paragraph.get("intbl", 0))

    def _next_paragraph(self) -> Paragraph:
        own, flow = self._paragraph, self._flow
        role, inherited = self._styles.get(own.get("s", 0), NO_STYLE)
        depth = own.get("ilvl", 0)
        by_old_list = flow.old_list.label()
        counted = self._lists.label(own["ls"], depth) if "ls" in own else by_old_list
        label, flow.label = label_of(flow.label, counted), None
        return paragraph_of(role, own.get("outlinelevel", inherited.get("outlinelevel", -1)), label, depth)

    def _group(self, group: RtfGroup) -> None:
        match group.name:
            case "listtext" | "pntext":
                self._flow.label = group
            case "pn":
                self._flow.old_list.define(group)
            case "field":
                self._field(group)
            case "fldinst":
                self._items(group)
            case "fldrslt":
                self._flow.story.begin_result()
                self._items(group)
            case "formfield":
                self._flow.story.fill_field(objects.form_text(group))
            case "footnote":
                self._add(Footnote(self._story(group)))
            case "atnauthor":
                self._author = group.text
            case "annotation":
                self._comment(group)
            case name if name in _MARGINS:
                self._margins.append((name, self._story(group)))
            case "nesttableprops":
                outer = self._flow.row
                self._items(group)
                self._flow.row = outer
            case _:
                self._object(group)

    def _object(self, group: RtfGroup) -> None:
        match group.name:
            case "pict":
                self._add(objects.picture_of(group))
                self._add(Gap())
            case "shp" | "shpgrp":
                self._shape(group)
            case "do":
                for block in (each for box in group.groups("dptxbxtext") for each in self._story(box)):
                    self._add(block)
            case "object":
                self._embedded(group)
            case "mmath":
                self._add(objects.formula_of(group))
            case name if name == "shppict" or not (group.is_optional or name in NOT_TEXT):
                self._items(group)

    def _field(self, group: RtfGroup) -> None:
        story = self._flow.story
        story.begin_field(self._omission())
        if not group.find("fldinst").items:
            story.begin_result()
        self._items(group)
        story.end_field()

    def _comment(self, group: RtfGroup) -> None:
        author, self._author = self._author, ""
        self._comments.append(self._flow.story.aside(comment(author, self._story(group)), self._omission()))

    def _shape(self, group: RtfGroup) -> None:
        shape = next((each for each in group.groups() if each.name == "shpinst"), group)
        settings = objects.shape_properties(shape)
        texts = {name: settings[name].text.strip() for name in settings.keys() & objects.SHAPE_TEXTS}
        if texts.get("fHidden") == "1":
            self._characters = self._characters | {"v": 1}
        if lettering := texts.get("gtextUNICODE"):
            self._add(Paragraph([Span(lettering)]))
        if "pib" in settings:
            self._add(objects.picture_of(settings["pib"].find("pict"), texts.get("wzDescription", "")))
        for inner in shape.groups():
            if inner.name == "shptxt":
                for block in self._story(inner):
                    self._add(block)
            elif inner.name in ("shp", "shpgrp"):
                outer = self._characters
                self._shape(inner)
                self._characters = outer

    def _embedded(self, group: RtfGroup) -> None:
        """Its result is how it last showed: mostly a picture, but it may be text."""
        result = group.find("result")
        picture = result.find("pict")
        data = objects.native_data(group.find("objdata").data())
        self._add(Embedded("object", data, objects.picture_of(picture) if picture.items else None))
        if not picture.items:
            self._items(result)
