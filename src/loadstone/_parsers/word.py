import anydoc
from loadstone._model import Part


def parse(file):
    yield Part(anydoc.to_markdown_bytes(file.read()).strip())
