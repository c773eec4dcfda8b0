"""PPT files, written here record by record. test_pptx.py reads one that LibreOffice saved."""

import io
import random
import re
import struct
import zipfile
import zlib

import pytest
from samples import PNG, Loaded, compound, converted

from loadstone._errors import Failed, Problem
from loadstone._parsers.office.slides.ppt.text import ShapeText

TITLE, BODY, OTHER = 0, 1, 4
BOLD, RAISED, SYMBOL = (
    struct.pack("<IH", 1, 1),
    struct.pack("<Ih", 1 << 19, 30),
    struct.pack("<IH", 1 << 16, 0),
)
MASTER = 0x80000000


def atom(kind, data=b"", instance=0, version=0):
    return struct.pack("<HHI", instance << 4 | version, kind, len(data)) + data


def box(kind, *children, instance=0):
    return atom(kind, b"".join(children), instance, 15)


def numbers(*values):
    return struct.pack(f"<{len(values)}I", *values)


def wide(text):
    return text.encode("utf-16-le")


def text(*runs, type=OTHER):
    """A run is a string, or a string and its formatting."""
    runs = [(run, bytes(4)) if isinstance(run, str) else run for run in runs]
    stored = wide("".join(words for words, _ in runs))
    looks = b"".join(numbers(len(wide(words)) // 2) + look for words, look in runs)
    formatting = numbers(len(stored) // 2 + 1) + bytes(6) + looks
    return atom(0xF9F, numbers(type)) + atom(0xFA0, stored) + atom(0xFA1, formatting)


def shape(words=b"", *more, at=(0, 0, 900, 900)):
    """`at` is its left, top, right and bottom."""
    return box(0xF004, atom(0xF00F, numbers(*at)), box(0xF00D, words), *more)


def settings(values):
    """A shape's properties. A string is stored after them all."""
    table = b"".join(
        struct.pack("<HI", *((key | 0x8000, len(wide(value))) if isinstance(value, str) else (key, value)))
        for key, value in values.items()
    )
    return atom(0xF00B, table + wide("".join(v for v in values.values() if isinstance(v, str))), len(values))


def page(*shapes, more=b"", kind=0x3EE):
    drawing = box(0x40C, box(0xF002, box(0xF003, box(0xF004), *shapes)))
    return box(kind, atom(0x3EF, numbers(0, 0, 0, MASTER, 0, 1)), more, drawing)


def document(*keys, more=b"", outline=b""):
    slides = box(0xFF0, *(atom(0x3F3, numbers(key, 0, 0, 256 + key, 0)) + outline for key in keys))
    masters = box(0xFF0, atom(0x3F3, numbers(9, 0, 0, MASTER, 0)), instance=1)
    fonts = box(0x3F2, box(0x7D5, atom(0xFB7, wide("Symbol").ljust(68, b"\0"))))
    return box(0x3E8, atom(0x3E9, numbers(5760, 4320)), fonts, masters, slides, more)


def streams(*edits, ending=b""):
    """Each edit has the records that it adds or replaces, by their keys. The document's is 1."""
    stream, last = b"", 0
    for edit in edits:
        directory = b""
        for key, record in edit.items():
            directory += numbers(1 << 20 | key, len(stream))
            stream += record
        fields = numbers(0, 0, last, len(stream), 1, 0, 0) + ending
        stream += atom(0x1772, directory)
        last = len(stream)
        stream += atom(0xFF5, fields)
    return {"PowerPoint Document": stream, "Current User": atom(0xFF6, numbers(20, 0, last))}


def load(*shapes, others=None, pictures=b"", **more):
    edit = {1: document(2, **more), 2: page(*shapes)} | (others or {})
    return Loaded("a.ppt", compound(streams(edit) | {"Pictures": pictures}))


def slide(words):
    return page(shape(text(words)))


QUICKLY_SAVED = streams(
    {1: document(2, 3, 4), 2: slide("30 days"), 3: slide("Deleted"), 4: slide("Moved")},
    {1: document(4, 2), 2: slide("14 days")},
)


@pytest.mark.parametrize(
    "tree",
    [
        QUICKLY_SAVED,
        QUICKLY_SAVED | {"Current User": b""},
        {
            "PowerPoint Document": b"95",
            "PersistentStorage Directory": b"95",
            "PP97_DUALSTORAGE": QUICKLY_SAVED,
        },
    ],
    ids=["sound", "no pointer", "for two versions"],
)
def test_no_stale_or_deleted_slide_comes_back(tree):
    loaded = Loaded("a.ppt", compound(tree))
    assert (loaded.texts, loaded.warnings) == (["Moved", "14 days"], [])


def test_edits_in_a_circle():
    stream = QUICKLY_SAVED["PowerPoint Document"]
    circle = stream[:-20] + numbers(len(stream) - 36) + stream[-16:]
    assert Loaded("a.ppt", compound(QUICKLY_SAVED | {"PowerPoint Document": circle})).texts == [
        "Moved",
        "14 days",
    ]


def test_no_number_changes():
    words = text("𝑥 is 10", ("6", RAISED), " in 50 ", ("m", SYMBOL), "g\v2")
    assert load(shape(words)).texts == ["𝑥 is 10^6 in 50 µg\n2"]


def test_placeholders_take_their_text_from_the_outline_and_their_bullets_from_the_master():
    bullets = atom(0xFA3, struct.pack("<HIHI", 1, 1, 1, 0), instance=BODY)
    own = shape(text("No advice"), at=(0, 2000, 900, 2100))
    master = page(shape(text("Click to edit", type=BODY)), own, more=bullets, kind=0x3F8)
    outline = text("Plan", type=TITLE) + text("Mix\rPour", type=BODY)
    loaded = load(*(shape(atom(0xF9E, numbers(n))) for n in (1, 0)), outline=outline, others={9: master})
    assert loaded.texts == ["## Plan\n\n- Mix\n- Pour\n\nNo advice"]


@pytest.mark.parametrize(("flags", "footer"), [(0x28, "\n\n> Page footer: Policy 4711"), (0x08, "")])
def test_a_footer_is_kept_once_if_it_shows(flags, footer):
    margins = box(0xFD9, atom(0xFDA, numbers(flags << 16)), atom(0xFBA, wide("Policy 4711"), 2), instance=3)
    numbered = page(shape(text("One")), shape(text("*") + atom(0xFD8, numbers(0))))
    edit = {1: document(2, 3, more=margins), 2: numbered, 3: slide("Two")}
    assert Loaded("a.ppt", compound(streams(edit))).texts == [f"One{footer}", "Two"]


def test_a_table_with_a_gap_and_a_merged_cell():
    places = {
        "Plan": (0, 0, 99, 50),
        "Price": (100, 1, 200, 50),
        "Team": (0, 50, 100, 150),
        "9": (100, 50, 200, 100),
    }
    places |= {"12": (100, 100, 200, 150), "15": (100, 150, 200, 200)}
    cells = [shape(text(words), at=at) for words, at in places.items()]
    table = box(0xF003, box(0xF004, settings({0x39F: 1})), *cells, shape(at=(0, 200, 200, 200)))
    assert load(table).texts == ["| Plan | Price |\n| --- | --- |\n| Team | 9 |\n| Team | 12 |\n|  | 15 |"]


def test_word_art_and_pictures():
    store = box(0x40B, box(0xF000, box(0xF001, atom(0xF007, bytes(36)))))
    pictures = atom(0xF01E, bytes(17) + PNG + bytes(200), 0x6E0)
    shapes = shape(b"", settings({0xC0: "Sale 50%\0"})), shape(b"", settings({0x104: 1, 0x381: "A map\0"}))
    loaded = load(*shapes, more=store, pictures=pictures)
    assert (loaded.texts, loaded.omitted) == (["Sale 50%\n\nA map"], {"pictures": 1})
    with pytest.raises(Failed, match="no-text-layer"):
        load(shape(b"", settings({0x104: 1})), more=store, pictures=pictures)


def with_object(packed):
    objects = box(0x409, box(0xFCC, atom(0xFC3, numbers(0, 0, 7, 0, 5, 0))))
    shapes = shape(text("Sales")), shape(b"", box(0xF011, atom(0xBC1, numbers(7))))
    return load(*shapes, more=objects, others={5: atom(0x1011, bytes(4) + packed, 1)})


def test_an_embedded_document_is_an_attachment():
    letter = rb"{\rtf1 Dear all}"
    assert with_object(zlib.compress(compound({"Package": letter}))).attachments == [("object7.rtf", letter)]
    assert "an embedded object" in with_object(b"damaged").warnings[0]


def test_a_microsoft_graph_chart_is_a_table():
    records = [
        (0x809, b"\x80\x06".ljust(16, b"\0")),
        *((0x1054, struct.pack("<2H", 0, 4)), (0x1055, b"\1")),
        *((4, struct.pack("<HH3xBB", 0, n, 2, 0) + b"Q%d" % n) for n in (1, 2, 3)),
        (4, struct.pack("<HH3xBB", 1, 0, 5, 1) + wide("Share")),
        *((3, struct.pack("<HHxHd", 1, n, 9, n / 10)) for n in (1, 3, 4)),
        *((0x100D, b"\0\0\3\1" + wide("Mix")), (0x1027, b"\2\0")),
    ]
    stream = b"".join(struct.pack("<HH", kind, len(data)) + data for kind, data in records)
    loaded = with_object(zlib.compress(compound({"Workbook": stream})))
    table = "|  | Share |\n| --- | --- |\n| Q1 | 10% |\n| Q2 |  |\n| Q3 | 30% |"
    assert loaded.texts == [f"Sales\n\nValue axis: Mix\n\n{table}"]
    assert (loaded.omitted, loaded.attachments) == ({"hidden": 1}, [])


def test_a_chart_of_libreoffice_is_a_table():
    cells = (
        "<table-cell/><table-cell><p>Cups</p></table-cell>",
        "<table-cell><p>Q1</p></table-cell><table-cell value='4'/>",
    )
    rows = "".join(f"<table-row>{each}</table-row>" for each in cells)
    content = f"<document><body><chart><chart><table>{rows}</table></chart></chart></body></document>"
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as chart:
        chart.writestr("mimetype", "application/vnd.oasis.opendocument.chart")
        chart.writestr("content.xml", content)
    loaded = with_object(zlib.compress(compound({"package_stream": archive.getvalue()})))
    assert loaded.texts == ["Sales\n\n|  | Cups |\n| --- | --- |\n| Q1 | 4 |"]


def test_hidden_slides_and_shapes_are_counted():
    loaded = Loaded("deck.ppt", converted("deck.ppt"))
    assert (loaded.texts, loaded.omitted, loaded.warnings) == (["One", "Three"], {"hidden": 3}, [])
    assert "".join(Loaded("deck.ppt", converted("deck.ppt"), hidden_text=True).texts).count("secret") == 3


def test_a_lost_slide_is_named_and_keeps_the_numbering():
    loaded = Loaded("a.ppt", compound(streams({1: document(2, 3), 3: slide("Two")})))
    assert (loaded.texts, loaded.metadata[0]["page"]) == (["Two"], 2)
    assert "slide 1" in loaded.warnings[0]


@pytest.mark.parametrize(
    ("tree", "reason"),
    [
        (streams({1: document(2), 2: page()}), "empty"),
        (streams({1: document(2)}), "corrupt"),
        ({"PowerPoint Document": bytes(99)}, "corrupt"),
        (streams({1: bytes(99)}, ending=numbers(8)), "encrypted"),
        ({"PowerPoint Document": b"95", "PersistentStorage Directory": b"95"}, "unsupported-type"),
    ],
)
def test_a_file_without_text_says_why(tree, reason):
    with pytest.raises(Problem) as raised:
        Loaded("a.ppt", compound(tree))
    assert raised.value.reason == reason


def test_a_paragraph_that_the_reader_drops_is_put_back(monkeypatch):
    read = ShapeText.paragraphs
    monkeypatch.setattr(ShapeText, "paragraphs", lambda *arguments: list(read(*arguments))[::2])
    loaded = load(shape(text("Open it.\rWait 40 minutes.\rClose it.")))
    assert loaded.texts == ["Open it.\n\nWait 40 minutes.\n\nClose it."]


@pytest.mark.parametrize("seed", range(20))
def test_every_word_and_number_is_found_again(seed):
    chance, terms, shapes = random.Random(seed), [], []
    for _ in range(4):
        runs = []
        for _ in range(chance.randint(1, 6)):
            number = (
                f"{chance.choice(['', '−', '$'])}{chance.randint(0, 9999)}{chance.choice(['', '.5', '%'])}"
            )
            terms.append(term := chance.choice([number, "".join(chance.choices("abzéßжλ𝑥", k=5))]))
            cut = chance.randrange(len(term))
            pieces = term[:cut], term[cut:] + chance.choice(" \r\v\t")
            runs += [(piece, chance.choice([bytes(4), BOLD])) for piece in pieces]
        shapes.append(shape(text(*runs), at=sorted(chance.randrange(4000) for _ in range(4))))
    [shown] = load(*shapes[:2], box(0xF003, box(0xF004), *shapes[2:])).texts
    assert sorted(re.findall(r"[\w−$.%]+", shown)) == sorted(terms)
