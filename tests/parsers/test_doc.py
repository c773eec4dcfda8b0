"""DOC files, written here by MS-DOC and saved by LibreOffice. RTF must read the same as DOC."""

import random
import re
import struct
from itertools import accumulate
from pathlib import Path

import olefile
import pytest
from samples import Loaded, compound, converted, members, workbook

from loadstone._errors import Failed
from loadstone._parsers.compound import compound_file
from loadstone._parsers.office.word.story import WordStory

BOLD, HIDDEN, DELETED, RAISED = b"\x35\x08\x01", b"\x3c\x08\x01", b"\x00\x08\x01", b"\x48\x2a\x01"
IN_TABLE, ENDS_ROW = b"\x16\x24\x01", b"\x17\x24\x01"
AT_START = b"\x03\x6a\0\0\0\0"


def plc(bounds, entries=()):
    return struct.pack(f"<{len(bounds)}I", *bounds) + b"".join(entries)


def page(start, end, size, properties):
    """One that formats a single stretch of the stream."""
    return (plc([start, end], [b"\x10".ljust(size, b"\0")]).ljust(32, b"\0") + properties).ljust(
        511, b"\0"
    ) + b"\1"


def doc(*runs, lengths=(), tables=None, streams=None, flags=0x200):
    """Each run is text, or that with its characters' and its paragraph's properties, and is a piece."""
    runs = [(*([run] if isinstance(run, str) else run), b"", b"")[:3] for run in runs]
    texts = [text.encode("ascii" if text.isascii() else "utf-16-le") for text, _, _ in runs]
    # As after a fast save, the pieces lie in another order than they are read in.
    bounds = list(accumulate(map(len, texts[::-1]), initial=1024))
    stored = b"".join(texts[::-1]).ljust(-(-bounds[-1] // 512) * 512 - 1024, b"\0")
    first, pages = 2 + len(stored) // 512, b""
    for (_, characters, paragraph), start, end in zip(runs[::-1], bounds, bounds[1:], strict=False):
        paragraph = b"\0\0" + paragraph + bytes(len(paragraph) % 2)
        pages += page(start, end, 1, bytes([len(characters)]) + characters)
        pages += page(start, end, 13, bytes([0, len(paragraph) // 2]) + paragraph)
    sizes = [len(run[0].encode("utf-16-le")) // 2 for run in runs]
    places = (
        2 * at | 2**30 if run[0].isascii() else at for run, at in zip(runs, bounds[-2::-1], strict=True)
    )
    pieces = plc(list(accumulate(sizes, initial=0)), [struct.pack("<2xI2x", place) for place in places])
    tables = {
        12: plc(bounds, [plc([first + 2 * n]) for n in range(len(runs))]),
        13: plc(bounds, [plc([first + 2 * n + 1]) for n in range(len(runs))]),
        33: b"\2" + plc([len(pieces)]) + pieces,
    } | (tables or {})
    head, table = bytearray(struct.pack("<2H6xH", 0xA5EC, 193, flags).ljust(1024, b"\0")), b""
    struct.pack_into(f"<{1 + len(lengths)}I", head, 0x4C, sum(sizes) - sum(lengths), *lengths)
    for index, content in tables.items():
        struct.pack_into("<2I", head, 0x9A + 8 * index, len(table), len(content))
        table += content
    return compound_file({"WordDocument": bytes(head) + stored + pages, "1Table": table} | (streams or {}))


def text_of(*runs, **parts):
    loaded = Loaded("a.doc", doc(*runs, **parts))
    assert loaded.warnings == []
    return loaded.texts[0]


def row(*cells):
    edges = struct.pack(f"<B{len(cells) + 1}h", len(cells), *range(0, 1000 * len(cells) + 1, 1000))
    layout = struct.pack("<2H", 0xD608, len(edges) + 1) + edges
    runs = [run for cell in cells for run in (*cell, ("\a", b"", IN_TABLE))]
    return [*runs, ("\a", b"", IN_TABLE + ENDS_ROW + layout)]


def saved_leaflet(kind):
    return members((Path(__file__).parent / "saved/leaflet.zip").read_bytes())[f"leaflet.{kind}"]


@pytest.mark.parametrize("kind", ["doc", "rtf"])
def test_saved_by_libreoffice(kind):
    loaded = Loaded(f"a.{kind}", saved_leaflet(kind))
    assert loaded.texts[0].split("\n\n") == [
        "## Dose",
        "Take 2-3 tablets of 50 µg at −18 °C, 10^6 in H2O. **Жар** 表示 😀",
        "Pay within 14 days.",
        "See [the terms](https://example.org/terms).[^1]",
        "3. Open\n   - 3.a Shake\n4. Close",
        "| Age | Dose | Form |\n| --- | --- | --- |\n| Child | 5 | oral |\n| Adult | 10 / 20 | oral |\n"
        "| Others |  | none |",
        "Agreed ☒" if kind == "doc" else "Agreed",  # LibreOffice saves no tick in RTF
        "Store cold.",
        "Keep from children.",
        "The end.",
        "[^1]: Of 2024.",
        "> Comment by Legal: Too short?",
        "> Page header: Policy 77",
    ]
    assert (loaded.warnings, loaded.omitted) == ([], {"pictures": 1, "deleted": 1, "page-numbers": 2})
    assert loaded.metadata == [{"type": kind, "title": "Leaflet"}]


@pytest.mark.parametrize("name", ["text.doc", "text.rtf"])
def test_text_hidden_directly_or_by_a_style(name):
    loaded = Loaded(name, converted(name))
    assert loaded.texts == [
        "The price is 900 euros.\n\nDelivery is free.[^1]\n\nShown again.\n\n"
        "| Item | Cost |\n| --- | --- |\n|  | 5 |\n\nThe end.\n\n[^1]: In town.\n\n> Page header: Offer"
    ]
    assert (loaded.warnings, loaded.omitted) == ([], {"hidden": 10})
    assert "secret" in Loaded(name, converted(name), hidden_text=True).texts[0]


def test_a_note_goes_with_its_hidden_mark():
    notes = {2: plc([3, 9], [b"\1\0"]), 3: plc([0, 9, 10])}
    for look, text in ((b"", "One[^1]\n\n[^1]: secret"), (HIDDEN, "One")):
        assert text_of("One", ("\2", look), "\r", "\2 secret\r\r", lengths=[10], tables=notes) == text


def test_symbols_and_moved_text():
    fonts = b"\1\0\0\0\x35" + bytes(39) + "Symbol\0".encode("utf-16-le")
    symbol, moved = b"\x09\x6a\0\0\xb3\xf0", b"\x45\x48\x06\0"
    assert (
        text_of("pH ", ("(", symbol), " 10", ("3", moved), "\v2\f3\r", tables={15: fonts})
        == "pH ≥ 10^3\n2\n3"
    )


def test_fields():
    assert text_of("\x13IF \x13REF a\x141\x15 = 1\x14yes\x15 \x13EQ \\f(3,4)\x15\r") == r"yes $\frac{3}{4}$"
    assert text_of("One \x13two\r", "three\r").split() == ["One", "two", "three"]


def test_a_cell_that_is_merged_away_takes_no_number():
    level = struct.pack("<I24xH", 1, 2) + "\0.".encode("utf-16-le")
    # The levels follow the table of lists, and the table of overrides follows them.
    tables = {73: struct.pack("<HI22xBx", 1, 5, 1), 72: level, 74: struct.pack("<2I12x", 1, 5)}

    def numbered(text, merge):
        end = row([text])[-1]
        item = IN_TABLE + b"\x0b\x46\1\0"
        return (f"{text}\a", b"", item), (*end[:2], end[2] + b"\x2b\xd6\2\0" + bytes([merge]))

    text = text_of(*numbered("Tea", 3), *numbered("", 1), *numbered("Jam", 0), "\r", tables=tables)
    assert text == "| 1. Tea |\n| --- |\n| 2. Jam |"


def test_a_drop_down_gives_its_choice():
    choices = b"".join(b"\5\0" + choice.encode("utf-16-le") for choice in ("10 mg", "20 mg"))
    form = b"\xff" * 4 + struct.pack("<H4x", 2 | 1 << 2) + bytes(26) + b"\xff\xff\2\0\0\0" + choices
    data = struct.pack("<IH62x", 68 + len(form), 68) + form
    runs = "Dose \x13FORMDROPDOWN ", ("\1", AT_START + b"\x06\x08\x01"), "\x15\r"
    assert text_of(*runs, streams={"Data": data}) == "Dose 20 mg"


def with_object(storage):
    result = "\x14", b"\x0a\x08\x01\x03\x6a\7\0\0\0"
    runs = "So \x13EMBED", result, ("\1", AT_START), "\x15 holds.\r"
    return Loaded("a.doc", doc(*runs, streams={"ObjectPool": {"_7": storage}}))


def test_embedded_files_are_attached():
    book = workbook(["item"], ["bolt"])
    assert with_object({"Package": book}).attachments == [("object.xlsx", book)]
    inner = olefile.OleFileIO(doc("Inner\r"))
    streams = {name: inner.openstream(name).read() for name in ("WordDocument", "1Table")}
    [(name, data)] = with_object(streams).attachments
    assert (name, Loaded(name, data).texts) == ("object.doc", ["Inner"])


def test_an_equation_stands_in_its_sentence():
    equation = b"\2\0\3\1\1\3\0" + b"\1\2\x83x\0\0\0"
    assert with_object({"Equation Native": equation}).texts == ["So $x$ holds."]
    damaged = with_object({"Equation Native": equation[:-4]})
    assert (damaged.texts[0].split(), len(damaged.warnings)) == (["So", "holds."], 1)


def test_word_6():
    text = "Жар 106 secret\r".encode("cp1251")
    head = bytearray(struct.pack("<2H2xH16x2I", 0xA5DC, 101, 0x419, 512, 512 + len(text)).ljust(512, b"\0"))
    struct.pack_into("<I", head, 0x34, len(text))
    struct.pack_into("<3H", head, 0x18A, 2, 0, 1)
    runs = plc([512, 518, 519, 526], [b"\0\x10\x12"]).ljust(32, b"\0") + b"\2\x68\1\0\2\x5c\1"
    stream = bytes(head) + text.ljust(512, b"\0") + runs.ljust(511, b"\0") + b"\3"
    loaded = Loaded("a.doc", compound({"WordDocument": stream}))
    assert (loaded.texts, loaded.omitted) == (["Жар 10^6"], {"hidden": 1})


def test_locked_and_damaged_files():
    with pytest.raises(Failed, match="encrypted"):
        Loaded("a.doc", doc("One\r", flags=0x300))
    with pytest.raises(Failed, match="corrupt"):
        Loaded("a.doc", doc("One\r", tables={33: b""}))
    pieces = plc([0, 4, 8], [struct.pack("<2xI2x", 2 * at | 2**30) for at in (1028, 10**6)])
    loaded = Loaded("a.doc", doc("One\r", "Two\r", tables={33: b"\2" + plc([len(pieces)]) + pieces}))
    assert loaded.texts == ["One"]
    assert "damaged" in loaded.warnings[0]


def test_a_dropped_paragraph_comes_back(monkeypatch):
    finish = WordStory.finish
    monkeypatch.setattr(WordStory, "finish", lambda *arguments: finish(*arguments)[::2])
    runs = "One\rPay 14", ("2", b"\x48\x2a\1"), (" secret", HIDDEN), " days\rThree", ("secret", HIDDEN), "\r"
    assert text_of(*runs) == "One\n\nPay 14^2 days\n\nThree"


@pytest.mark.parametrize(("settings", "shown"), [(b"\0\0", ["Odd"]), (b"\1\0", ["Even", "Odd"])])
def test_a_margin_that_no_page_shows_is_hidden(settings, shown):
    tables = {11: plc([0] * 7 + [5, 9, 9, 9, 15, 15]), 31: settings}
    text = text_of("One\r", "Even\rOdd\rFirst\r", lengths=[0, 15], tables=tables)
    assert text.split("\n\n> Page header: ") == ["One", *shown]


@pytest.mark.parametrize("seed", range(10))
def test_every_word_and_number_is_found_again(seed, monkeypatch):
    if seed % 2:  # with no net, which must make no difference
        monkeypatch.setattr("loadstone._parsers.office.word.doc.reader.bare_text", lambda *arguments: [])
    chance, words = random.Random(seed), []

    def word():
        number = f"{chance.randrange(10**5)}.{chance.randrange(100)}"
        words.append(text := chance.choice([number, "".join(chance.choices("abcéжΩ", k=6))]))
        cut, noise = chance.randrange(1, len(text)), chance.choice([("9", DELETED), ("9", HIDDEN), "\x1f"])
        look = chance.choice([BOLD, b"", b"\x36\x08\x81"])
        return [text[:cut], noise, (text[cut:], look), " "]

    def line():
        return [run for _ in range(chance.randint(1, 4)) for run in word()]

    def power():
        words.extend([base := str(chance.randrange(99)), exponent := str(chance.randrange(9))])
        return [base, (exponent, RAISED), "\r"]

    blocks = [
        power,
        lambda: [*line(), "\r"],
        lambda: [*line(), ("\r", b"", b"\x40\x26\x01")],
        lambda: ["\x13REF a\x14", *line(), "\x15\r"],
        lambda: row(line(), line()) + row(line(), line()),
    ]
    assert (
        re.findall(r"[\w.]+", text_of(*(run for _ in range(20) for run in chance.choice(blocks)()))) == words
    )


def test_a_damaged_list_among_the_properties_costs_nothing():
    values = (
        struct.pack("<2I", 2, 1251),
        struct.pack("<2I", 30, 4) + b"\xc6\xe0\xf0\0",
        plc([0x1003, 2**32 - 1]),
    )
    section = plc([0, 3, 1, 32, 2, 40, 3, 52], values)
    loaded = Loaded("a.doc", doc("One\r", streams={"\5SummaryInformation": bytes(44) + plc([48]) + section}))
    assert (loaded.metadata, loaded.warnings) == ([{"type": "doc", "title": "Жар"}], [])
