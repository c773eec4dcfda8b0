import re
from pathlib import Path

import pytest
from fake_arxiv import FakeArxiv
from fake_youtube import FakeYouTube
from pdfs import pdf

MANUAL = Path(__file__).parents[2] / "docs" / "langchain.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_each_example_gives_documents(example, site, new_site, write, tmp_path, monkeypatch):
    site.page("/")
    FakeYouTube(new_site(), monkeypatch).add("GJLlxj_dtq8")
    FakeArxiv(new_site(), monkeypatch).add_many(2)
    write("handbook/a.pdf", pdf(["A page."]))
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example.replace("https://docs.example.org", site.origin), names)
    results = [names[name] for name in ("document", "documents", "windows", "abstracts") if name in names]
    assert results and all(results)
