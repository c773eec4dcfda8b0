"""The demo's ids and ledger, pinned: a new id makes every user embed that text again."""

import json
import mimetypes
from pathlib import Path

from runs import run

DEMO = Path(__file__).parents[1] / "examples/demo"
# The test's server answers for it as a proxy, so that no port gets into the ids.
ORIGIN = "http://docs.example.org"


def demo(site):
    for path in (path for path in (DEMO / "site").rglob("*") if path.is_file()):
        url = f"{ORIGIN}/{path.relative_to(DEMO / 'site').as_posix()}".removesuffix("index.html")
        site.serve(url, path.read_bytes(), type=mimetypes.guess_type(path)[0])
    found = []
    for source in (f"{ORIGIN}/", "handbook/"):
        result = run(source, by="section", proxy=site.origin)
        found += [f"{document.id} {document.metadata['source']}" for document in result.documents]
        found += [json.dumps(entry.to_dict()) for entry in result.ledger]
    return [line.replace(f"{DEMO}/", "") for line in found]


def test_the_demo_keeps_its_ids_and_ledger(site, monkeypatch):
    monkeypatch.chdir(DEMO)
    assert demo(site) == Path(__file__).with_name("demo.txt").read_text(encoding="utf-8").splitlines()
