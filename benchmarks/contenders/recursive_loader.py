"""RecursiveUrlLoader from the module named, giving raw HTML or BeautifulSoup's text."""

import importlib
import json
import sys

module, form, root = sys.argv[1:]


def text_of(html):
    from bs4 import BeautifulSoup

    return BeautifulSoup(html, "lxml").text


loader = importlib.import_module(module).RecursiveUrlLoader(
    root,
    max_depth=1000,
    base_url=root,
    check_response_status=True,
    extractor=text_of if form == "text" else None,
)
for document in loader.lazy_load():
    print(json.dumps({"url": document.metadata["source"], "text": document.page_content}))
