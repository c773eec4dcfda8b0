"""A notice of a fault never takes the place of a stored page."""

import itertools

import pytest
from sites import html
from sync.syncing import Nights, fill

REQUESTS = itertools.count()
NOTICES = {
    "the same": lambda: "",
    "numbered": lambda: f"<p>Ticket {next(REQUESTS)}.</p>",
}


def notice(extra=""):
    return html(f"<p>Please try again later.</p>{extra}", title="Service Unavailable")


@pytest.fixture
def night(tmp_path, site):
    fill(site, 12)
    night = Nights(tmp_path, site.url())
    night()
    return night


def test_one_page_keeps_its_last_good_text(night, site):
    before, healthy = night.corpus(), dict(site.routes)
    path = next(path for path in site.routes if path != "/")
    site.serve(path, notice())
    for _ in range(2):
        assert night().ledger.get(site.url(path)).reason == "error-page"
        assert night.corpus() == before
    site.routes = healthy
    assert not list(night().ledger.failures())
    assert night.corpus() == before


@pytest.mark.parametrize("kind", NOTICES)
@pytest.mark.parametrize("on_unknown_urls", [True, False])
def test_a_notice_on_every_page_changes_nothing(night, site, kind, on_unknown_urls):
    before = night.corpus()

    def answer(call):
        call.answer(notice(NOTICES[kind]()))

    site.routes = dict.fromkeys(site.routes, answer)
    site.otherwise = answer if on_unknown_urls else site.otherwise
    assert night().held
    assert night.corpus() == before
