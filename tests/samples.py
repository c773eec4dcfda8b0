"""Small files of every format, built in memory, and a way to load one."""

import io
import struct
import zipfile
from pathlib import Path

from loadstone._options import Options
from loadstone._parsers.file import File
from loadstone._parsers.run import parse_file

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0:~\x9bU"
PNG += b"\0\0\0\nIDATx\x9cc`\0\0\0\x02\0\x01H\xaf\xa4q\0\0\0\0IEND\xaeB`\x82"
_RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_ODF_NAMESPACES = " ".join(
    f'xmlns:{name.removesuffix("ing")}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for name in ("office", "text", "table", "presentation", "meta", "drawing", "style")
)


class Loaded:
    """What parsing some content under a name gives."""

    def __init__(self, name, content, **options):
        file = File(name, content.encode() if isinstance(content, str) else content, Options().merge(options))
        self.parts = list(parse_file(file))
        self.texts = [part.text for part in self.parts]
        self.metadata = [part.metadata for part in self.parts]
        self.warnings = file.warnings
        self.attachments = file.attachments
        self.omitted = dict(file.omitted)


def saved(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return buffer.getvalue()


def package(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def workbook(*rows, change=lambda sheet: None):
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = "Plans"
    for row in rows:
        book.active.append(row)
    change(book.active)
    return saved(book)


def converted(name):
    """A file that LibreOffice saved, from its source in parsers/saved."""
    return members((Path(__file__).parent / "parsers/saved/converted.zip").read_bytes())[name]


def binary_workbook(cells, *, before=(), hidden_rows=(), after=()):
    """An XLSB file (MS-XLSB) of texts by row and column, with more records around them and a hidden sheet."""

    def records(*pairs):
        kinds = (bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) for kind, _ in pairs)
        return b"".join(
            kind + bytes([len(body)]) + body for kind, (_, body) in zip(kinds, pairs, strict=True)
        )

    def string(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    def sheet(cells, before=(), after=()):
        body = []
        for (row, column), text in sorted(cells.items()):
            if row and (row, column - 1) in cells:  # a short cell, which follows the last
                body.append((17, bytes(4) + string(text)))
            else:
                body.append((0, struct.pack("<I7xB5x", row, 0x10 * (row in hidden_rows))))
                body.append((6, struct.pack("<I4x", column) + string(text)))
        size = struct.pack("<4I", 0, max(cells)[0], 0, max(column for _, column in cells))
        return records((129, b""), (148, size), *before, (145, b""), *body, (146, b""), *after, (130, b""))

    sheets = [(156, struct.pack("<II", n, n) + string(f"r{n}") + string(f"S{n}")) for n in (0, 1)]
    links = "".join(
        f'<Relationship Id="r{n}" Type="{_RELATIONSHIPS}/worksheet" Target="worksheets/{n}.bin"/>'
        for n in (0, 1)
    )
    main = f'<Relationship Id="r" Type="{_RELATIONSHIPS}/officeDocument" Target="xl/workbook.bin"/>'
    return package(
        {
            "_rels/.rels": f"<Relationships>{main}</Relationships>",
            "xl/workbook.bin": records(
                (131, b""), (143, b""), *sheets, (144, b""), (157, bytes(26)), (132, b"")
            ),
            "xl/_rels/workbook.bin.rels": f"<Relationships>{links}</Relationships>",
            "xl/worksheets/0.bin": sheet(cells, before, after),
            "xl/worksheets/1.bin": sheet({(0, 0): "secret sheet"}),
        }
    )


def open_document(kind, body, styles=""):
    media_type = f"application/vnd.oasis.opendocument.{kind}"
    return package(
        {
            "mimetype": media_type,
            "META-INF/manifest.xml": '<manifest:manifest xmlns:manifest="urn:oasis:names:tc:'
            'opendocument:xmlns:manifest:1.0">'
            f'<manifest:file-entry manifest:full-path="/" manifest:media-type="{media_type}"/>'
            "</manifest:manifest>",
            "content.xml": f"<office:document-content {_ODF_NAMESPACES}><office:automatic-styles>{styles}"
            f"</office:automatic-styles><office:body><office:{kind}>{body}"
            f"</office:{kind}></office:body></office:document-content>",
            "meta.xml": f"<office:document-meta {_ODF_NAMESPACES}><office:meta><meta:creation-date>"
            "2024-03-15T09:30:00</meta:creation-date></office:meta></office:document-meta>",
        }
    )


def epub(body):
    return package(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata xmlns:dc="http://purl.org/dc/'
            'elements/1.1/"><dc:title>Tides</dc:title><dc:language>en</dc:language></metadata>'
            "<manifest><item "
            'id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/>'
            "</spine></package>",
            "a.xhtml": f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{body}</body></html>',
        }
    )


def compound(tree):
    """A small compound file (MS-CFB). In `tree`, bytes are a stream and a dict is a storage."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, small, small_table = [], bytearray(), []

    def chain(table, size, unit):
        first, length = len(table), -(-size // unit)
        table += [*range(first + 1, first + length), end] if length else []
        return first if length else end

    def add(name, content):
        entry = {"name": name, "kind": 1, "next": free, "child": free, "start": 0, "size": 0}
        entries.append(entry)
        if isinstance(content, bytes):
            entry |= {"kind": 2, "start": chain(small_table, len(content), 64), "size": len(content)}
            small.extend(content + bytes(-len(content) % 64))
            return entry
        previous, link = entry, "child"
        for child in sorted(content, key=lambda child: (len(child), child.upper())):
            previous[link] = len(entries)
            previous, link = add(child, content[child]), "next"
        return entry

    def packed(entry):
        name = f"{entry['name']}\0".encode("utf-16-le")
        links = (free, entry["next"], entry["child"])
        return struct.pack(
            "<64sHBB3I36xIQ", name, len(name), entry["kind"], 1, *links, entry["start"], entry["size"]
        )

    def numbers(table, count):
        return struct.pack(f"<{count}I", *table, *[free] * (count - len(table)))

    root, table = add("Root Entry", tree), [0xFFFFFFFD]
    root |= {"kind": 5, "start": chain(table, len(small), 512), "size": len(small)}
    small_start, directory_start = chain(table, 512, 512), chain(table, 128 * len(entries), 512)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack("<16x5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack("<8I", 1, directory_start, 0, 4096, small_start, 1, end, 0) + numbers([0], 109)
    sectors = [
        header,
        numbers(table, 128),
        bytes(small),
        numbers(small_table, 128),
        b"".join(map(packed, entries)),
    ]
    return b"".join(sector + bytes(-len(sector) % 512) for sector in sectors)


def outlook_storage(header_size, properties, **storages):
    """A message, recipient or attachment (MS-OXMSG).

    Its properties, by id, are strings, bytes, integers, storages, or pairs of a type and bytes.
    """
    index, streams = bytes(header_size), {}
    for number, value in properties.items():
        kind, data = outlook_value(value)
        is_fixed = kind in (0x03, 0x05, 0x0B, 0x40)
        index += struct.pack("<HHI8s", kind, number, 6, data if is_fixed else struct.pack("<Q", len(data)))
        streams |= {} if is_fixed else {f"__substg1.0_{number:04X}{kind:04X}": data}
    nested = {f"__{name}_version1.0_#00000000": storage for name, storage in storages.items()}
    return {"__properties_version1.0": index, **streams, **nested}


def outlook_value(value):
    if isinstance(value, str):
        return 0x1F, value.encode("utf-16-le")
    if isinstance(value, int):
        return 0x03, struct.pack("<I", value)
    return value if isinstance(value, tuple) else (0x0D if isinstance(value, dict) else 0x102, value)


def sign(text):
    """A PNG file that shows a line of text."""
    from PIL import Image, ImageDraw, ImageFont

    image, buffer = Image.new("L", (700, 90), 255), io.BytesIO()
    ImageDraw.Draw(image).text((20, 20), text, font=ImageFont.load_default(40))
    image.save(buffer, "PNG")
    return buffer.getvalue()
