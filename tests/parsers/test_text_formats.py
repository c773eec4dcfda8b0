import json
import tracemalloc

import pytest
from samples import Loaded

from loadstone._errors import Failed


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
