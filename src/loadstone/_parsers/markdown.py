from loadstone._model import Part
from loadstone._parsers.decoding import read_text


def parse(file):
    yield Part(read_text(file).strip())
