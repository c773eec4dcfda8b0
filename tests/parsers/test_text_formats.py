import base64
import json
import random
import re
import tracemalloc

import pytest
from programs import require
from runs import load_folder, run, write_files
from samples import Loaded, sign

from loadstone._errors import Failed
from loadstone._parsers import rst
from loadstone._parsers.file import File


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: 'Notes: 1.10'\ndate: 2024-03-15\nlayout: post\n---\n",
        "\ufeff---\r\nTitle: Notes: 1.10\r\nDate: March 15, 2024\r\n---\r\n",
        '+++\ntitle = "Notes: 1.10"\ndate = 2024-03-15T09:30:00Z\n+++\n',
    ],
)
def test_front_matter_fills_title_and_date(front_matter):
    [part] = Loaded("a.md", front_matter + "\n# Other\n\nText.\n").parts
    assert part.text == "# Other\n\nText."
    assert part.metadata == {"type": "markdown", "title": "Notes: 1.10", "date": "2024-03-15"}


def test_front_matter_cannot_multiply_a_value_by_aliases():
    keys = "".join(f"k{number}: *b\n" for number in range(300))
    text = f"---\ntitle: Tides\na: &a {'x' * 10_000}\nb: &b [{'*a,' * 100}]\n{keys}---\nLow."
    Loaded("a.md", "---\na: b\n---\nThis imports the parser.")
    tracemalloc.start()
    loaded = Loaded("a.md", text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert loaded.metadata[0]["title"] == "Tides"
    assert peak < 50_000_000


def test_front_matter_values_stay_as_typed():
    [metadata] = Loaded("a.md", "---\ntitle: 1.10\nlang: no\nauthors: [A, {name: B}]\n---\nText.").metadata
    assert metadata == {"type": "markdown", "title": "1.10", "language": "no", "authors": "A, B"}


CHOSEN = ["team", "tags", "rank", "version", "draft", "reviewed", "type", "owner.name", "site"]


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\nTeam: Ports\ntags:\n- sea\n- moon\nrank: 3\nversion: 1.10\ndraft: false\nreviewed: 2024-03-15\n"
        "type: guide\nlayout: post\nowner:\n  name: Ann\n  desk: 12\nsite: {zip: '40', depth: 2.5}\n---",
        '+++\nTEAM = "Ports"\ntags = ["sea", "moon"]\nrank = 3\nversion = "1.10"\ndraft = false\n'
        'reviewed = 2024-03-15\ntype = "guide"\nlayout = "post"\n[owner]\nname = "Ann"\ndesk = 12\n'
        '[site]\nzip = "40"\ndepth = 2.5\n+++',
    ],
    ids=["yaml", "toml"],
)
def test_metadata_column_takes_the_keys_of_front_matter(front_matter):
    loaded = Loaded("a.md", f"{front_matter}\nText.", metadata_column=CHOSEN, content_column="body")
    assert (loaded.texts, loaded.warnings, loaded.omitted) == (["Text."], [], {"front-matter": 4})
    assert json.dumps(loaded.metadata[0]) == json.dumps(
        {"type": "markdown", "team": "Ports", "tags": "sea, moon", "rank": 3, "version": "1.10"}
        | {"draft": False, "reviewed": "2024-03-15", "column_type": "guide", "owner.name": "Ann"}
        | {"site.zip": "40", "site.depth": 2.5}
    )


def test_a_chosen_key_cannot_grow_by_aliases():
    levels = "".join(f"k{level}: &k{level} [{f'*k{level - 1},' * 9}]\n" for level in range(1, 30))
    with pytest.raises(Failed, match="Aliases"):
        Loaded("a.md", f"---\nk0: &k0 x\n{levels}---\nLow.", metadata_column="k29")


def test_the_files_of_a_folder_need_not_all_have_a_metadata_column(tmp_path):
    files = {
        "a.md": "---\nteam: Ports\n---\nTides.",
        "b.md": "---\nlayout: post\n---\nGates.",
        "c.md": "Ropes.",
    }
    files |= {"d.csv": "id,city\n1,Bern\n", "e.json": '[{"id": 1}]', "f.json": '{"id": null}'}
    write_files(tmp_path, files | {"g.md": "---\nteams: Ports\n---\nBuoys."})
    before, after = load_folder(tmp_path), load_folder(tmp_path, metadata_column="team")
    assert after.fates == before.fates
    assert [each.id for each in after.documents] == [each.id for each in before.documents]
    assert [each.metadata.get("team") for each in after.documents] == ["Ports", *[None] * 5]
    assert [name for name in after.fates if after.entry(name).warnings] == ["g.md"]
    assert "'team'" in run(tmp_path / "d.csv", metadata_column="team").ledger[0].warnings[0]


def test_an_embedded_picture_is_no_text():
    example, picture = "`data:text/plain;base64,SGk=`", "data:image/png;base64," + "iVBO" * 100
    assert Loaded("a.md", f"{example} ![Chart]({picture})").texts == [f"{example} ![Chart]()"]


def test_text_between_two_rules_is_no_front_matter():
    assert Loaded("a.md", "---\nJust words.\n---\nMore.").texts == ["---\nJust words.\n---\nMore."]


def test_a_date_that_could_be_two_is_not_guessed():
    loaded = Loaded("a.md", "---\ndate: 01/02/2024\n---\n# The *title*")
    assert loaded.metadata == [{"type": "markdown", "title": "The title"}]
    assert "01/02/2024" in loaded.warnings[0]


@pytest.mark.parametrize(
    ("name", "kind"), [("a.txt", "text"), ("a.py", "code"), ("a.yml", "yaml"), ("README", "text")]
)
def test_text_and_code_are_given_as_they_stand(name, kind):
    [part] = Loaded(name, "  # one\r\n\x1b[32mtwo\x1b[0m\r\n").parts
    assert (part.text, part.metadata, part.verbatim) == ("  # one\ntwo", {"type": kind}, True)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("これは日本語の文章です。", "iso2022_jp"), ("Tea is at four o'clock.", "utf-16-le")],
)
def test_bytes_that_are_valid_utf8_may_be_in_another_encoding(text, encoding):
    assert Loaded("a.txt", text.encode(encoding)).texts == [text]


def test_characters_that_could_not_be_decoded_are_reported():
    assert "--encoding" in Loaded("a.txt", b"caf\xe9", encoding="utf-8").warnings[0]


RST = """\
.. _top:

=====
Guide
=====

Call ``run()`` or :func:`~pkg.go`; see `the site <https://example.org>`_::

    # no heading
    run()

Steps
~~~~~

.. code-block:: sh
   :linenos:

   ls

.. note::

   # of users
"""


def test_restructured_text_becomes_markdown():
    [part] = Loaded("a.rst", RST).parts
    assert part.text == (
        "# Guide\n\nCall `run()` or `pkg.go`; see [the site](https://example.org):\n\n"
        "```\n# no heading\nrun()\n```\n\n## Steps\n\n```sh\nls\n```\n\n.. note::\n\n   \\# of users"
    )
    assert part.metadata == {"type": "rst", "title": "Guide"}


def test_a_notebook():
    outputs = [
        {"output_type": "stream", "text": ["3\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'a'", "traceback": []},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Sums\n", f"![plot](data:image/png;base64,{'A' * 400})"]},
        {"cell_type": "code", "source": "print('```')", "outputs": outputs},
    ]
    content = json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}})
    assert Loaded("a.ipynb", content).texts == [
        "# Sums\n![plot]()\n\n````python\nprint('```')\n````\n\n"
        "```output\n3\n```\n\n```output\nKeyError: 'a'\n```"
    ]


def test_xml_becomes_an_outline():
    content = (
        '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE shop SYSTEM "shop.dtd" [<!ENTITY us "Café">]>'
        '<shop xmlns="urn:x"><item id="7"><name>&us; Zoë&hellip;</name>'
        "<p>Very <b>good</b>.</p><x/></item></shop>"
    )
    [text] = Loaded("a.xml", content.encode("latin-1")).texts
    assert text == "shop:\n  item:\n    id: 7\n    name: Café Zoë…\n    p: Very good."


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("<a><b></a>", "corrupt.*line 1"),
        ("<a>" * 501 + "x" + "</a>" * 501, "too-deep"),
        (f'<!DOCTYPE a [<!ENTITY e0 "{"ha" * 500}">{LAUGHS}]><a>&e9;</a>', "too-large"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "chapter.xml">]><a>&e;</a>', "unreadable"),
    ],
    ids=["broken", "deep", "entities", "included file"],
)
def test_xml_that_is_refused(content, reason):
    with pytest.raises(Failed, match=reason):
        Loaded("a.xml", content)


@pytest.mark.parametrize(
    ("front_matter", "words"),
    [
        ("---\ntitle: Tides\ndate: March 15, 2024\nprice: 40\ntags:\n- sea\n- moon\n---", 5),
        ("---\ndescription: Low\nsummary: High\nauthors:\n  - name: A\n    desk: 12\n---", 4),
        ('+++\ntitle = "Tides"\n[extra]\nprice = 40\n+++', 3),
    ],
)
def test_the_rest_of_the_front_matter_is_counted(front_matter, words):
    assert Loaded("a.md", f"{front_matter}\nText.").omitted == {"front-matter": words}


def test_a_power_in_a_title_is_not_joined_to_its_number():
    assert Loaded("a.md", "# 10<sup>6</sup> of H<sub>2</sub>O").metadata[0]["title"] == "10^6 of H2O"


def notebook(*outputs, **cell):
    return json.dumps({"cells": [{"cell_type": "code", "source": "", "outputs": outputs} | cell]})


PICTURE = base64.b64encode(sign("The gate is number 12")).decode()
WITH_PICTURE = {
    "a.md": f"One ![](data:image/png;base64,{PICTURE})\n\nTwo",
    "a.rst": f"One\n\n.. image:: data:image/png;base64,{PICTURE}\n\nTwo",
    "a.xml": f"<a><b>One</b><c>{PICTURE}</c><b>Two</b></a>",
    "a.json": json.dumps({"a": "One", "b": f"data:image/png;base64,{PICTURE}", "c": "Two"}),
    "a.ipynb": notebook({"text": "One"}, {"data": {"image/png": PICTURE}}, {"text": "Two"}),
    "b.ipynb": notebook({"text": "Two"}, source="One", attachments={"a.png": {"image/png": PICTURE}}),
}


@pytest.mark.parametrize("name", WITH_PICTURE)
def test_an_embedded_picture_is_counted(name):
    loaded = Loaded(name, WITH_PICTURE[name])
    assert loaded.omitted["pictures"] == 1
    assert PICTURE[:20] not in loaded.texts[0]


@pytest.mark.parametrize("name", ["a.md", "a.ipynb"])
def test_an_embedded_picture_is_read_in_its_place(name):
    require("tesseract")
    assert re.findall("One|12|Two", Loaded(name, WITH_PICTURE[name], ocr=True).texts[0]) == [
        "One",
        "12",
        "Two",
    ]


def test_another_embedded_file_is_attached():
    table = b"a,b\n" + b"1,2\n" * 50
    loaded = Loaded("a.md", f"[Data](data:text/csv;base64,{base64.b64encode(table).decode()})")
    assert (loaded.texts, loaded.attachments) == (["[Data]()"], [("attachment.csv", table)])


TABLE = "<style>td {}</style><table><tr><th>a<th>b<tr><td>1<td>{}</table>"
OUTPUTS = {
    "only HTML": ({"text/html": "<p>10<sup>6</sup>", "text/plain": "<HTML object>"}, "10^6"),
    "a table": (
        {"text/html": TABLE.replace(">{}", ">2"), "text/plain": "a b\n1 2"},
        "```output\na b\n1 2\n```",
    ),
    "a table cut short": (
        {"text/html": TABLE.replace(">{}", ">low 40"), "text/plain": "a b\n1 low..."},
        "| a | b |\n| --- | --- |\n| 1 | low 40 |",
    ),
    "Markdown": ({"text/markdown": "**40**", "text/plain": "<Markdown object>"}, "**40**"),
    "TeX": ({"text/latex": "$x^2$", "text/plain": "<Math object>"}, "```latex\n$x^2$\n```"),
    "JSON": ({"application/json": {"a": 40}, "text/plain": "<JSON object>"}, '```json\n{\n "a": 40\n}\n```'),
}


@pytest.mark.parametrize(("forms", "text"), OUTPUTS.values(), ids=OUTPUTS)
def test_an_output_in_several_forms(forms, text):
    assert Loaded("a.ipynb", notebook({"data": forms})).texts == [text]


def test_a_traceback_is_kept():
    error = {"ename": "KeyError", "evalue": "7", "traceback": ["\x1b[31mline 4\x1b[0m", "KeyError: 7"]}
    assert Loaded("a.ipynb", notebook(error)).texts == ["```output\nline 4\nKeyError: 7\n```"]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O, 101<subscript>2</subscript>1", "10^6 of H2O, 101_2 1"),
        ('10<hi rend="sup">6</hi> un<b>do</b>ne', "10^6 undone\n  hi rend: sup"),
        ('Take <dose unit="mg">5</dose>, row 1<n>2</n>3<br/>4', "Take 5 (unit: mg), row 1 2 3 4"),
        ('See<ref to="7"/>it (<n>4</n>)', "See (to: 7) it (4)"),
        ("Pay 4<!-- not 5 -->0", "Pay 40"),
    ],
)
def test_mixed_content_in_xml(content, text):
    assert Loaded("a.xml", f"<p>{content}</p>").texts == [f"p: {text}"]


@pytest.mark.parametrize("seed", range(30))
def test_every_number_of_random_xml_is_kept_or_counted(seed):
    chance = random.Random(seed)

    def node(depth):
        number, name = chance.randrange(1000), chance.choice(["a", "sup", "sub", "p"])
        if not depth or chance.random() < 0.4:
            return chance.choice([f"{number}.5 ", f"<!--{number}-->", f" <![CDATA[{number}]]>&#32;", "<e/>"])
        attribute = chance.choice(["", f' n="{number}"'])
        inner = f"{chance.choice(['', number])}{node(depth - 1)}{node(depth - 1)}"
        return f"<{name}{attribute}>{inner}</{name}>"

    content = f"<r><t>1</t>{node(4)}{node(4)}</r>"
    loaded = Loaded("a.xml", content)
    shown = re.sub(r"<!--\d+-->|&#32;", "", content)
    assert sorted(re.findall(r"\d+", loaded.texts[0])) == sorted(re.findall(r"\d+", shown))
    assert loaded.omitted.get("comments", 0) == content.count("<!--")


def test_raised_and_lowered_text_in_rst():
    content = r"10\ :sup:`6` of H\ :sub:`2`\ O, 2:superscript:`8`, 101\ :sub:`2`\ 1"
    assert Loaded("a.rst", content).texts == ["10^6 of H2O, 2^8, 101_2 1"]


RST_FORMS = [
    "{} {}",
    "{} {}\n=========",
    ".. _{}:\n\n{}",
    ":ref:`{} <{}>`",
    "`{} <https://example.org/{}>`_",
    "{}::\n   :{}: x",
    ".. code-block:: sh\n   :caption: {}\n   :name: {}\n\n   ls",
    ".. note:: {}\n\n   * ``{}``",
]


@pytest.mark.parametrize("seed", range(20))
def test_every_word_of_random_rst_is_kept_once_or_counted(seed):
    forms = random.Random(seed).choices(RST_FORMS, k=8)
    content = "\n\n".join(form.format(f"w{at}a", f"w{at}b") for at, form in enumerate(forms))
    file = File("a.rst", content.encode(), omissions=[])
    [part] = rst.parse(file)
    found = " ".join([part.text, *(omission.text for omission in file.omissions)])
    assert sorted(re.findall(r"w\d[ab]", found)) == re.findall(r"w\d[ab]", content)


def test_text_that_the_rst_converter_drops_is_put_back(monkeypatch):
    monkeypatch.setattr(rst, "fenced", lambda *_: "")
    assert Loaded("a.rst", "One::\n\n   pay 40\n\nTwo.").texts == ["One:\n\npay 40\n\nTwo."]


@pytest.mark.parametrize("stored_as", ["iso-8859-15", "utf-8"])
def test_xml_is_in_its_declared_encoding_unless_it_was_converted(stored_as):
    xml = '<?xml version="1.0" encoding="ISO-8859-15"?><price>5 €</price>'
    assert Loaded("a.xml", xml.encode(stored_as)).texts == ["price: 5 €"]


def test_xml_keeps_formulas_and_changes_apart():
    half = '<math xmlns="http://www.w3.org/1998/Math/MathML"><mfrac><mn>1</mn><mn>2</mn></mfrac></math>'
    xml = f"<p>Take {half} for<del>30</del><ins>14</ins> days</p>"
    assert Loaded("a.xml", xml).texts == ["p: Take $\\frac{1}{2}$ for ~~30~~ 14 days"]


def test_a_data_frame_is_said_once():
    forms = {"text/plain": "  a\n0 Long te...", "text/html": '<table class="dataframe"><tr><td>a 0 Long text'}
    cell = {"cell_type": "code", "outputs": [{"data": forms}]}
    loaded = Loaded("a.ipynb", json.dumps({"cells": [cell], "metadata": {"kernelspec": None}}))
    assert (loaded.texts, loaded.omitted) == (["a 0 Long text"], {"repeated": 4})
