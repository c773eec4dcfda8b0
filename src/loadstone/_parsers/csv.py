import csv
from loadstone._model import Part
from loadstone._parsers.decoding import read_lines


def parse(file):
    rows = csv.reader(read_lines(file))
    header = next(rows, [])
    for number, row in enumerate(filter(None, rows), 1):
        yield Part(
            "\n".join(f"{k}: {v}" for k, v in zip(header, row, strict=False)), {"row": number}, verbatim=True
        )
