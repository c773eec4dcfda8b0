import random
import re
import struct

import pytest
from samples import Loaded, members, package, workbook

from loadstone._errors import Failed
from loadstone._parsers.file import File
from loadstone._parsers.office.word.rtf.reader import rtf_markdown
from loadstone._parsers.office.word.story import WordStory

HEAD = (
    r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset2 Symbol;}"
    r"{\f2\fcharset204 Arial{\*\falt Symbol};}{\f3\fcharset128 Mincho;}{\f4\fcharset2 Wingdings;}"
    r"{\f5 Arial CE;}{\f6\fcharset177 David;}}"
    r"{\stylesheet{Normal;}{\s1\v Draft;}{\s2\sbasedon1 Later;}{\*\cs7\v Aside;}{\s3 heading 2;}"
    r"{\s4\outlinelevel2 Clause;}{\s5 Quote;}{\s6\sbasedon6 Circle;}}"
    r"{\*\listtable{\list{\listlevel\levelnfc0\levelstartat3{\leveltext\'02\'00.;}}"
    r"{\listlevel\levelnfc4{\leveltext\'05\'00.(\'01);}}\listid9}"
    r"{\list{\listlevel\levelnfc23{\leveltext\'01\u-3913 ?;}\f1}\listid8}}"
    r"{\*\listoverridetable{\listoverride\listid9\ls1}{\listoverride\listid8\ls2}"
    r"{\listoverride\listid9{\lfolevel\listoverridestartat\levelstartat7}\ls3}}"
)
PICTURE = r"{\pict\pngblip\picwgoal4000\pichgoal2000 " + "\r\n".join(["0a1" * 43] * 4) + "}"


def read(body, **options):
    return Loaded("a.rtf", (HEAD + body + "}").encode("latin-1"), **options)


def row(*cells, layout=None):
    layout = layout or "".join(rf"\cellx{1000 * n}" for n in range(1, len(cells) + 1))
    return rf"\trowd{layout}" + "".join(rf"\pard\intbl {cell}\cell " for cell in cells) + r"\row\pard "


def field(instruction, result=""):
    return rf"{{\field{{\*\fldinst {instruction}}}{{\fldrslt {result}}}}}"


def shape(text="", **settings):
    said = "".join(rf"{{\sp{{\sn {name}}}{{\sv {value}}}}}" for name, value in settings.items())
    return rf"{{\shp{{\*\shpinst{said}{{\shptxt {text}}}}}{{\shprslt {text}}}}}"


TEXTS = {
    "code pages": (r"\'80 {\f2\'c4\'e0} {\f5\'b9} {\rtlch\af6\'e0}", "€ Да ą א"),
    "double bytes": (r"{\f3\'95\\\'8e" "\r\n" r"\'a6\'83A}{\dbch\af3\loch\f0 1\dbch\'89\'7e}", "表示ア1円"),
    "unicode": (r"\u8722?18 {\uc2\u20870\'89\'7e5}\u-10179?\u-8704?{\uc0\u181 g}\u233\'e9", "−18 円5😀µgé"),
    "no stand-in": (r"{\u8364}12", "€12"),
    "two forms": (r"{\upr{?}{\*\ud{\u937?}}}", "Ω"),
    "symbols": (r"50 {\f1 m}g {\f1\u-3917?} {\f4\'fe}", "50 µg ≥ ☑"),
    "symbol field": ("5 " + field(r'SYMBOL 177 \\f "Symbol"') + " 1", "5 ± 1"),
    "shifts": (r"10{\super 6} 10\up6 3\up0  2{\dn 8} H\sub 2\nosupersub O 1{\up1 2}", "10^6 10^3 2_8 H2O 12"),
    "specials": (r"2\_3 ta\-blets 1\endash 4\tab 5\line 6\page 7 \{\}", "2-3 tablets 1–4\t5\n6\n7 {}"),
    "emphasis": (r"{\b One} {\i two} {\strike 30}14", "**One** *two* ~~30~~ 14"),
    "headings": (
        r"\s3 A\par\s4 B\par\pard\outlinelevel0 C\par\pard\s5 D\par\s6 E",
        "## A\n\n### B\n\n# C\n\n> D\n\nE",
    ),
    "counted lists": (
        r"\ls1 A\par\ilvl1 B\par\ilvl0 C\par\ls3 D\par\ls2 E",
        "3. A\n   - 3.(a) B\n4. C\n7. D\n- E",
    ),
    "stored labels": (r"{\pntext IV.\tab}A\par{\listtext\f1\'b7\tab}B\par C", "- IV. A\n- B\n\nC"),
    "link": (
        field('HYPERLINK "https://example.org/"', r"a\par b"),
        "[a](https://example.org/)\n\n[b](https://example.org/)",
    ),
    "nested fields": (field("IF " + field("REF a", "1") + " = 1", "yes"), "yes"),
    "ticks": (
        field(r"FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}")
        + field(r"FORMCHECKBOX{\*\formfield{\fftype1\ffres0\ffdefres1}}"),
        "☒☐",
    ),
    "choice": (field(r"FORMDROPDOWN{\*\formfield{\fftype2\ffres1{\*\ffl 10 mg}{\*\ffl 20 mg}}}"), "20 mg"),
    "note": (r"Pay 5{\super\chftn{\footnote\pard\plain\chftn  Net.}}0.", "Pay 5[^1]0.\n\n[^1]: Net."),
    "comment": (r"On{\*\atnauthor Legal}\chatn{\*\annotation Why?}e", "One\n\n> Comment by Legal: Why?"),
    "old comment": (r"One{\v\chatn{\*\annotation\plain Why?}}", "One\n\n> Comment by a reviewer: Why?"),
    "boxes": (
        "A" + shape(r"B\par C", gtextUNICODE="Sale") + r"{\*\do{\dptxbxtext D}}",
        "A\n\nSale\n\nB\n\nC\n\nD",
    ),
    "alt text": ("A" + shape(pib=PICTURE, wzDescription="A pump"), "A\n\nA pump"),
    "equation": (
        r"{\mmath{\*\moMath{\mf{\mnum{\i{\mr 3}}}{\mden{\mr 4}{\deleted{\mr 0}}}}"
        r"{\md{\mdPr{\mbegChr |}{\mendChr |}}{\me{\mr x}}}}{\mmathPict" + PICTURE + "}}",
        r"$\frac{3}{4}|x|$",
    ),
    "binary": (r"A{\pict\bin4 }{\\}B", "A B"),
    "stray brace": (r"One} two", "One two"),
    "unknown group": (r"A{\*\later no text}{\later B}", "AB"),
    "merged": (
        row("Dose", "", "Form", layout=r"\clmgf\cellx1000\clmrg\cellx2000\cellx3000")
        + row("A", "1", "oral", layout=r"\cellx1000\cellx2010\clvmgf\cellx3000")
        + row("B", "2", "", layout=r"\cellx1000\cellx2000\clvmrg\cellx3000")
        + row("Sum", "both", layout=r"\cellx2000\cellx3000")
        + row("3", "none", layout=r"\trleft1000\cellx2000\cellx3000"),
        "| Dose | Dose | Form |\n| --- | --- | --- |\n| A | 1 | oral |\n| B | 2 | oral |\n"
        "| Sum |  | both |\n|  | 3 | none |",
    ),
    "nested table": (
        row(
            "A",
            r"\itap2 1\nestcell 2\nestcell"
            r"{\*\nesttableprops\trowd\cellx9\cellx99\nestrow}{\nonesttables\par}\itap1",
        )
        + "After",
        "| A | 1 / 2 |\n| --- | --- |\n\nAfter",
    ),
}


@pytest.mark.parametrize(("body", "text"), TEXTS.values(), ids=TEXTS)
def test_text(body, text):
    loaded = read(body)
    assert (loaded.texts, loaded.warnings) == ([text], [])


@pytest.mark.parametrize(
    "body",
    [
        r"One \v secret\tab\u233?\'e9\{\v0 two",
        r"One \v secret\plain two",
        r"One {\v secret {\b secret}}two",
        r"One {\cs7 secret}two",
        r"\s2\ls1 secret\par\pard One two",
        r"One {\v\chftn{\footnote\pard\plain secret}}two",
        r"One {\v a\chatn{\*\annotation\plain secret}}two",
        r"One {\v" + field('HYPERLINK "https://example.org/"', "secret") + "}two",
        r"One {\v" + field("MACROBUTTON Go secret") + "}two",
        "One two" + shape("secret", fHidden=1),
    ],
)
def test_hidden_text_is_counted(body):
    loaded = read(body)
    assert (loaded.texts, loaded.warnings, list(loaded.omitted)) == (["One two"], [], ["hidden"])
    assert "secret" in read(body, hidden_text=True).texts[0]


def test_tracked_changes():
    loaded = read(r"Within {\deleted 30}{\revised 14} {\deleted\par}days.{\mvf Moved}", hidden_text=True)
    assert (loaded.texts, loaded.omitted) == (["Within 14 days."], {"deleted": 2})


def test_a_deleted_mark_joins_paragraphs_but_no_numbers():
    loaded = read(r"Row 30{\deleted old\par all\par gone}14\par")
    assert (loaded.texts, loaded.omitted) == (["Row 30 14"], {"deleted": 3})


def test_margins_come_once_and_without_page_numbers():
    margins = rf"{{\header Policy 77\par}}{{\footerr Page {field('PAGE', '1')}\par}}"
    loaded = read(rf"{margins}One\sect{margins}Two")
    assert loaded.texts == ["One\n\nTwo\n\n> Page header: Policy 77"]
    assert loaded.omitted == {"repeated": 2, "page-numbers": 4}


def test_a_picture_is_counted_once_and_is_no_text():
    body = rf"{{\*\shppict{PICTURE}}}{{\nonshppict{PICTURE.replace('0a1', 'fff')}}}"
    assert read("A" + body).omitted == {"pictures": 1}
    with pytest.raises(Failed, match="no-text-layer"):
        read(body)


def embedded(kind, data):
    stored = (
        struct.pack("<3I", 0x501, 2, len(kind) + 1) + kind + bytes(9) + struct.pack("<I", len(data)) + data
    )
    return rf"A{{\object\objemb{{\*\objdata {stored.hex()}}}{{\result{PICTURE}}}}}"


def test_embedded_files_are_attached():
    book = package(members(workbook(["item"], ["bolt"])))
    assert read(embedded(b"Excel.Sheet.12", book)).attachments == [("object.xlsx", book)]
    packaged = b"\2\0notes\0C:\\notes.txt\0\0\0\3\0\2\0\0\0t\0\5\0\0\0Hello"
    assert read(embedded(b"Package", packaged)).attachments == [("notes.txt", b"Hello")]
    assert read(embedded(b"Paint.Picture", bytes(9))).omitted == {"pictures": 1}


def test_properties():
    [metadata] = read(r"{\info{\title Caf\'e9}{\author Sales}{\creatim\yr2024\mo3\dy15\hr9}}Text").metadata
    assert metadata == {"type": "rtf", "title": "Café", "authors": "Sales", "date": "2024-03-15"}


@pytest.mark.parametrize(
    "data", [r"{\rtf1 One {\b two", r"{\rtf1 One {two}", r"{\rtf1{\fonttbl\pard One two\'e"]
)
def test_a_file_that_breaks_off_warns(data):
    loaded = Loaded("a.rtf", data.replace(r"\'e", "\\"))
    assert loaded.texts[0].replace("*", "") == "One two"
    assert "breaks off" in loaded.warnings[0]


def test_what_follows_the_end_is_no_text():
    assert Loaded("a.rtf", r"{\rtf1 One}" + "\r\n\0left}over").texts == ["One"]


def test_deep_nesting_is_refused():
    with pytest.raises(Failed, match="allows 500 levels"):
        read("{" * 5000 + "A")
    with pytest.raises(Failed, match="whatever --max-nesting allows"):
        read("{" * 5000 + "A", max_nesting=10_000)


def test_rtf_within_another_file():
    file = File("a.msg", b"")
    assert rtf_markdown(file, rb"{\rtf1 10{\super 6}{\v secret}}") == "10^6"
    assert file.omitted == {"hidden": 1}


def test_a_dropped_paragraph_comes_back(monkeypatch):
    finish = WordStory.finish
    monkeypatch.setattr(WordStory, "finish", lambda *arguments: finish(*arguments)[::2])
    dropped = r"Give {\deleted 30}14{\super 2} {\f1 m}g{\v  secret} daily"
    assert read(rf"One\par {dropped}\par Three{{\v secret}}").texts == ["One\n\nGive 14^2 µg daily\n\nThree"]


def test_a_list_of_word_6_is_counted_until_a_plain_paragraph():
    numbered = r"\pard{\*\pn\pnlvlbody\pnlcrm\pnstart3{\pntxtb (}{\pntxta )}}"
    body = rf"{numbered}Tea\par Milk\par\pard Or\par{numbered}Jam\par"
    assert read(body).texts == ["- (iii) Tea\n- (iv) Milk\n\nOr\n\n- (iii) Jam"]


@pytest.mark.parametrize(("setting", "shown"), [("", ""), (r"\titlepg", "First"), (r"\facingp", "Left")])
def test_a_margin_that_no_page_shows_is_hidden(setting, shown):
    (text,) = read(setting + r"{\headerf First}{\footerl Left}Body").texts
    assert re.findall("First|Left", text) == shown.split()


@pytest.mark.parametrize("seed", range(10))
def test_every_word_and_number_is_found_again(seed, monkeypatch):
    if seed % 2:  # with no net, which must make no difference
        monkeypatch.setattr("loadstone._parsers.office.word.rtf.reader.bare_text", lambda document: [])
    chance, words = random.Random(seed), []

    def run():
        number = f"{chance.randrange(10**5)}.{chance.randrange(100)}"
        words.append(word := chance.choice([number, "".join(chance.choices("abcéжΩ", k=6))]))
        stored = [each if each.isascii() else rf"\u{ord(each)}?" for each in word]
        cut, look = chance.randrange(len(word)), chance.choice([r"\b ", r"\i ", r"\ul ", r"\f2 ", ""])
        noise = chance.choice([r"{\deleted 9}", r"{\v 9}", r"{\*\bkmkstart a9}", r"\-", "\r\n", ""])
        return f"{''.join(stored[:cut])}{noise}{{{look}{''.join(stored[cut:])}}}"

    def line():
        return " ".join(run() for _ in range(chance.randint(1, 5)))

    blocks = [
        lambda: line() + r"\par ",
        lambda: rf"{{\s3 {line()}\par}}",
        lambda: rf"{{\ls2 {line()}\par}}",
        lambda: row(line(), line()) + row(line(), line()),
        lambda: shape(line()) + r"\par ",
        lambda: field("REF a", line()) + r"\par ",
    ]
    [text] = read("".join(chance.choice(blocks)() for _ in range(30))).texts
    assert re.findall(r"[\w.]+", text) == words
