import pytest
from pdfs import pdf
from samples import Loaded, members, open_document, package

from loadstone._text import iso_moment


def text_document(date):
    parts = members(open_document("text", "<text:p>Text</text:p>"))
    return package(parts | {"meta.xml": parts["meta.xml"].replace(b"2024-03-15T09:30:00", date.encode())})


FORMATS = {
    "a.md": lambda date: f'---\ndate: "{date}"\n---\nText',
    "a.html": lambda date: f'<html><meta charset=utf-8><meta name=date content="{date}"><p>Text</p>',
    "a.eml": lambda date: f"From: ann@example.org\nDate: {date}\n\nText",
    "a.pdf": lambda date: pdf(["Text"], info={"CreationDate": date}),
    "a.odt": text_document,
}
DAYS = [
    "2024-3-15",
    "2024/03/15 09:30",
    "2024. 3. 15.",
    "2024-03-15T23:30:00-05:00",
    "20240315",
    "20240315093000",
    "D:20240315233000-05'00'",
    "15.3.2024",
    "15/03/2024",
    "3/15/2024",
    "Fri, 15 Mar 2024 23:30:00 -0500",
    "Friday, 15-Mar-24 09:30:00 GMT",
    "Fri Mar 15 09:30:00 2024",
    "March 15th, 2024",
    "2024年3月15日",
    "２０２４／０３／１５",
]
NO_DATES = ["2024-02-30", "01/02/2024", "soon", "", "1701011234", "0001-01-01T00:00:00Z", "1970-01-01"]
DATES = {
    **dict.fromkeys(DAYS, "2024-03-15"),
    **dict.fromkeys(["2024-03", "March 2024", "D:202403"], "2024-03"),
    **dict.fromkeys(NO_DATES),
    "2024": "2024",
    "1 May 1965": "1965-05-01",
}


@pytest.mark.parametrize("written", DATES)
def test_a_date_reads_the_same_in_every_format(written):
    found = {name: Loaded(name, make(written)).metadata[0].get("date") for name, make in FORMATS.items()}
    assert found == dict.fromkeys(FORMATS, DATES[written])


def test_a_pages_day_outranks_its_year():
    page = "<html><meta name=citation_date content=2024><meta name=date content=2024-03-15><p>Text</p>"
    assert Loaded("a.html", page).metadata[0]["date"] == "2024-03-15"


@pytest.mark.parametrize(
    ("written", "moment"),
    [
        ("D:20240315093000+01'00'", "2024-03-15T09:30:00+01:00"),
        ("D:20240315093000Z", "2024-03-15T09:30:00+00:00"),
        ("D:202403", "2024-03"),
        ("D:20241340093000", "D:20241340093000"),
        ("Friday", "Friday"),
    ],
)
def test_a_pdfs_moment_keeps_its_time(written, moment):
    assert iso_moment(written) == moment
