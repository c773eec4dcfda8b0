import pytest
import turbohtml

from loadstone._html import page_metadata


def metadata(html):
    return page_metadata(turbohtml.parse(html))


def linked_data(text):
    return f'<script type="application/ld+json">{text}</script>'


def test_a_page_describes_itself():
    html = (
        '<html lang="de-AT"><title> Preise &amp;\n Tarife </title>'
        '<meta NAME="Description" content="Alle Preise">'
        '<meta property="article:published_time" content="2021-03-04T23:30:00-05:00">'
    )
    assert metadata(html) == {
        "title": "Preise & Tarife",
        "description": "Alle Preise",
        "language": "de-AT",
        "date": "2021-03-04",
    }


def test_empty_values_are_left_out():
    assert metadata('<html lang="{{ lang }}"><title> </title><meta name=description content="">') == {}


def test_other_declarations_stand_in():
    html = (
        '<meta property="og:description" content="D"><meta property="og:locale" content="pt_BR">'
        '<svg><title>Icon</title></svg><h1>Heading<a class="headerlink" href="#h">¶</a></h1>'
    )
    assert metadata(html) == {"title": "Heading", "description": "D", "language": "pt-BR"}


DATED = {
    "slashes": '<meta name="citation_date" content="2021/3/4">',
    "compact": '<meta name="date" content="20210304">',
    "words": '<meta name="date" content="March 4, 2021">',
    "Japanese": '<meta name="date" content="2021年3月4日">',
    "HTTP": '<meta http-equiv="last-modified" content="Thu, 04 Mar 2021 10:00:00 GMT">',
    "linked data": linked_data('{"@graph": [7, {"datePublished": "2021-03-04"}]}'),
    "after broken linked data": linked_data("{") + linked_data('[{"datePublished": "2021-03-04"}]'),
    "microdata": '<span itemprop="datePublished" content="2021-03-04">Thursday</span>',
    "byline": '<article><h1>T</h1><p>By A, <time datetime="2021-03-04">today</time></p></article>',
    "byline in main": '<main><header><h1>T</h1></header><time datetime="2021-03-04">today</time></main>',
    "publication first": (
        '<meta property="article:modified_time" content="2024-01-01">'
        '<meta name="DC.date" content="2021-03-04">'
    ),
}
UNDATED = {
    "copyright": "<p>Text</p><footer>© 2021-03-04</footer>",
    "generated on": (
        '<main><h1>T</h1><footer>Generated on <time datetime="2021-03-04">x</time></footer></main>'
    ),
    "generated on, in the article": (
        '<article><h1>T</h1><footer>Generated on <time datetime="2021-03-04">x</time></footer></article>'
    ),
    "another page's": '<main><h1>News</h1><article><time datetime="2021-03-04">x</time></article></main>',
    "in a sidebar": '<aside><time itemprop="datePublished" datetime="2021-03-04">x</time></aside>',
    "in the prose": (
        f'<article><h1>T</h1><p>{"We met. " * 20}<time datetime="2021-03-04">x</time></p></article>'
    ),
    "a review's": linked_data('{"review": {"datePublished": "2021-03-04"}}'),
    "impossible": '<meta name="date" content="2021-02-30">',
    "ambiguous": '<meta name="date" content="03/04/2021">',
    "zero value": '<meta name="date" content="0001-01-01T00:00:00Z">',
    "deep linked data": linked_data("[" * 100_000),
}


@pytest.mark.parametrize("html", DATED.values(), ids=DATED)
def test_a_declared_date_is_read(html):
    assert metadata(html)["date"] == "2021-03-04"


@pytest.mark.parametrize("html", UNDATED.values(), ids=UNDATED)
def test_any_other_date_is_not_the_pages(html):
    assert "date" not in metadata(html)
