"""What the steps of reading a PDF hand to one another."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

BULLET = re.compile(r"[•●○◦▪▫■□◆◇❖►▶▸‣⁃➢➤✓✔∙·] ?|[-–*] ")
CAPTION = re.compile(
    r"(fig|tab|abb|chart|diagram|graph|exhibit|listing|source|图|圖|図|表|рис|табл)\w*\.? ?[\d:]", re.I
)
# It stands around text that is struck out, until that is written. No text holds this code.
STRUCK = "\ufdd0"
SUBSECTION = re.compile(r"\d{1,2}(\.\d{1,2})+\.? [A-Z].{0,65}[^\W\d]")
_WORD = re.compile(r"[^\W_]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def key_of(text: str) -> str:
    """The letters and digits alone, on which two readings of the same text agree."""
    return "".join(words_of(text))


class Style(NamedTuple):
    size: float
    font: str = ""
    bold: bool = False
    monospaced: bool = False
    colour: tuple[int, ...] = ()


class PlacedWord(NamedTuple):
    """What stands between two spaces of a line."""

    text: str
    left: float
    right: float
    # How far below its line's baseline it stands. PDFium makes one line of cells at different heights.
    drop: float = 0.0
    # The middle of each character, if a link, a comment or a stroke may lie on only some of them.
    letters: tuple[tuple[float, float], ...] = ()


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def holds(self, other: "Rect") -> bool:
        """To within a point."""
        across = self.left - 1 <= other.left and other.right <= self.right + 1
        return across and self.top - 1 <= other.top and other.bottom <= self.bottom + 1


class Rule(NamedTuple):
    """A level line at the height `at`, or an upright one at that distance from the left."""

    at: float
    start: float
    end: float


class Level(NamedTuple):
    """How high a character's baseline stands, and its size."""

    height: float = 0.0
    size: float = 0.0


@dataclass(eq=False)
class Line:
    """A line of text, measured in points from the top left of its page as that is held to be read."""

    text: str
    left: float
    right: float
    baseline: float
    style: Style
    # Where it is in its page's text. The pieces that a line is cut into share this.
    characters: range = range(0)
    # Whether it is set in one weight from end to end.
    uniform: bool = True
    is_code: bool = False
    # Whether it runs in another direction than most of its page, or aslant.
    turned: bool = False
    # The level of the heading that a tagged PDF declares it to be.
    tagged_level: int = 0
    # Its text again, word by word in the order of reading. Tables' cells are made of these.
    spans: list[PlacedWord] = field(default_factory=list)
    # Of its first and last characters, which may be raised or lowered.
    start: Level = field(default_factory=Level)
    end: Level = field(default_factory=Level)

    @cached_property
    def words(self) -> list[str]:
        return words_of(self.text)

    @cached_property
    def key(self) -> str:
        return "".join(self.words)

    @property
    def middle(self) -> float:
        """Halfway up its small letters."""
        return self.baseline - 0.3 * self.style.size

    @property
    def is_spread(self) -> bool:
        """Whether it is too wide for its letters, and so has gaps in it."""
        return self.right - self.left > 0.8 * self.style.size * len(self.text)


@dataclass(slots=True, eq=False)
class Paragraph:
    lines: list[Line]
    # From 1 for a heading.
    level: int = 0
    bookmarked: bool = False

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def style(self) -> Style:
        return max(self.lines, key=lambda line: len(line.text)).style

    @property
    def box(self) -> Rect:
        return Rect(
            min(line.left for line in self.lines),
            min(line.baseline - 0.7 * line.style.size for line in self.lines),
            max(line.right for line in self.lines),
            max(line.baseline for line in self.lines),
        )


@dataclass(slots=True, eq=False)
class Table:
    rows: list[list[str]]
    box: Rect


class Bookmark(NamedTuple):
    title: str
    level: int
    # How far down its page it points, if it says.
    top: float | None


class LinkArea(NamedTuple):
    address: str
    box: Rect


class Note(NamedTuple):
    """A filled-in field, text that was typed onto the page, or a comment."""

    text: str
    # For a comment: whose it is, and where the words lie that it is about.
    label: str = ""
    about: tuple[Rect, ...] = ()
    is_hidden: bool = False


class PlacedPicture(NamedTuple):
    # The same wherever the file shows it.
    identity: tuple[int, ...]
    box: Rect
    # What OCR read in it, as Markdown.
    text: str = ""


@dataclass(slots=True, eq=False)
class Page:
    number: int
    label: str
    height: float = 0.0
    # Whether it is read from the right, and so is measured from there.
    is_mirrored: bool = False
    # In the order in which the file draws them.
    lines: list[Line] = field(default_factory=list)
    across: list[Rule] = field(default_factory=list)
    down: list[Rule] = field(default_factory=list)
    # Where it draws curves and slanting lines.
    drawings: list[Rect] = field(default_factory=list)
    # The same text in reading order, once it is laid out.
    blocks: list[Paragraph | Table] = field(default_factory=list)
    bookmarks: list[Bookmark] = field(default_factory=list)
    # Text that runs in other directions, each as a page that is held to read it.
    sideways: list["Page"] = field(default_factory=list)
    links: list[LinkArea] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    attachments: list[tuple[str, bytes]] = field(default_factory=list)
    # Those that may hold text.
    pictures: list[PlacedPicture] = field(default_factory=list)
    # The first copies of running headers and footers, which are no part of the blocks.
    headers: list[Line] = field(default_factory=list)
    footers: list[Line] = field(default_factory=list)
    # What is left out on purpose, with its kind.
    omitted: list[tuple[str, Line]] = field(default_factory=list)
    # Text beyond its edges, or in a layer that is switched off.
    outside: list[Line] = field(default_factory=list)
    damaged: bool = False
    # Whether it shows something that only OCR could read.
    scanned: bool = False
    # Whether a part of its text is in fonts with no map to Unicode.
    garbled: bool = False

    @property
    def paragraphs(self) -> list[Paragraph]:
        return [block for block in self.blocks if isinstance(block, Paragraph)]

    def in_margin(self, line: Line, share: float) -> bool:
        return not share * self.height < line.baseline < (1 - share) * self.height


@dataclass
class PdfFacts:
    """What a plain reading learns besides the text."""

    info: dict[str, str] = field(default_factory=dict)
    version: str = ""
    # For each page: its printed number, and "scanned" or "damaged" if it holds more than was read.
    labels: list[str] = field(default_factory=list)
    flaws: list[str | None] = field(default_factory=list)
