import pytest
from fake_arxiv import FakeArxiv
from fake_youtube import FakeYouTube


# Both are always set up, so that no test here can reach a real service.
@pytest.fixture(autouse=True)
def youtube(new_site, monkeypatch):
    return FakeYouTube(new_site(), monkeypatch)


@pytest.fixture(autouse=True)
def arxiv(new_site, monkeypatch):
    return FakeArxiv(new_site(), monkeypatch)
