"""arXiv's API and PDFs on loopback. Make one in a fixture: `FakeArxiv(new_site(), monkeypatch)`."""

import re
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from pdfs import pdf


def entry(id, title="A paper", *, summary="What we found.", authors=("A. Author", "B. Author"), **fields):
    """`id` has a version. Fields: published, updated, categories, pdf_link, comment, journal_ref, doi."""
    published = fields.pop("published", "2020-01-02T03:04:05Z")
    updated = fields.pop("updated", published)
    categories = fields.pop("categories", ("cs.CL", "cs.IR"))
    pdf_link = fields.pop("pdf_link", f"https://arxiv.org/pdf/{id}")
    return "".join(
        [
            f"<entry><id>http://arxiv.org/abs/{id}</id><title>{escape(title)}</title><updated>{updated}</updated>",
            f'<link href="https://arxiv.org/abs/{id}" rel="alternate" type="text/html"/>',
            f'<link href="{pdf_link}" rel="related" type="application/pdf" title="pdf"/>' if pdf_link else "",
            f"<summary>{escape(summary)}</summary><published>{published}</published>",
            *(f'<category term="{term}" scheme="http://arxiv.org/schemas/atom"/>' for term in categories),
            f'<arxiv:primary_category term="{categories[0]}"/>',
            *(f"<arxiv:{name}>{escape(value)}</arxiv:{name}>" for name, value in fields.items()),
            *(f"<author><name>{escape(name)}</name></author>" for name in authors),
            "</entry>",
        ]
    )


def feed(entries=(), total=None):
    return (
        "<?xml version='1.0' encoding='UTF-8'?>\n"
        '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom"'
        ' xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"><title>arXiv Query</title>'
        f"<opensearch:totalResults>{len(entries) if total is None else total}</opensearch:totalResults>"
        f"{''.join(entries)}</feed>"
    )


def error_feed(message):
    address = "https://arxiv.org/api/errors#" + message.replace(" ", "_")
    return feed([f"<entry><id>{address}</id><title>Error</title><summary>{message}</summary></entry>"])


class FakeArxiv:
    """Every query finds the latest version of every paper, in the order in which they were added."""

    def __init__(self, site, monkeypatch):
        self.site = site
        self.entries = {}
        self.latest = {}
        # Each API request's parameters.
        self.queries = []
        # What the next API requests get: a body, (body, status, headers), or None for the true answer.
        self.script = []
        self.refused_ids = set()
        self.page_size = 2000
        site.routes["/api/query"] = self._answer
        monkeypatch.setenv("LOADSTONE_ARXIV_URL", site.origin)
        monkeypatch.setattr("loadstone._sources.arxiv.api.INTERVAL", 0.0)
        monkeypatch.setattr("loadstone._net.fetcher._FIRST_BACKOFF", 0.01)

    def add(self, id, title="A paper", *, pages=("The first page.", "The second page."), **fields):
        """Add a version, as `entry` takes it. With no pages, its PDF is missing."""
        self.entries[id] = self.latest[re.sub(r"v\d+$", "", id)] = entry(id, title, **fields)
        if pages:
            self.site.serve(f"/pdf/{id}", pdf(pages), type="application/pdf")

    def add_many(self, count, **fields):
        for number in range(1, count + 1):
            self.add(f"2001.{number:05}v1", f"Paper {number}", **fields)

    @property
    def downloads(self):
        return [seen.path.removeprefix("/pdf/") for seen in self.site.seen if seen.path.startswith("/pdf/")]

    def _answer(self, call):
        self.queries.append(query := dict(parse_qsl(urlsplit(call.path).query)))
        if self.script and (scripted := self.script.pop(0)) is not None:
            return call.answer(*scripted) if isinstance(scripted, tuple) else call.answer(scripted)
        ids = query["id_list"].split(",") if "id_list" in query else list(self.latest)
        if refused := self.refused_ids.intersection(ids):
            return call.answer(error_feed(f"incorrect id format for {min(refused)}"), 400)
        known = self.entries | self.latest
        found = [known[id] for id in ids if id in known]
        page = found[int(query["start"]) :][: min(int(query["max_results"]), self.page_size)]
        return call.answer(feed(page, len(found)), headers={"Content-Type": "application/atom+xml"})
