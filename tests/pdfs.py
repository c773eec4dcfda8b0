"""A small PDF writer for tests. Places are in points from the top left of a Letter page."""

import hashlib
import textwrap
import zlib

WIDTH, HEIGHT = 612, 792
_FONTS = {"regular": "Helvetica", "bold": "Helvetica-Bold", "mono": "Courier"}
# None is embedded.
_COMPOSITE_FONTS = {
    "japanese": ("HeiseiMin-W3", "UniJIS-UTF16-H", "Japan1"),
    "downward": ("HeiseiMin-W3", "UniJIS-UTF16-V", "Japan1"),
    "chinese": ("STSong-Light", "UniGB-UTF16-H", "GB1"),
    "korean": ("HYSMyeongJo-Medium", "UniKS-UTF16-H", "Korea1"),
    "unmapped": ("Unmapped", "Identity-H", "Identity"),
    "wide": ("Wide", "Identity-H", "Identity"),
    "symbol": ("SymbolMT", "Identity-H", "Identity"),
    "wingdings": ("Wingdings-Regular", "Identity-H", "Identity"),
}
# The upper bytes of the codes that are mapped.
_BLOCKS = (0x00, 0x05, 0x06, 0x22, 0x4E, 0xE0, 0xF0, 0xFE)
_PASSWORD_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
_NO_COPYING = -20


class Page:
    """A page to draw on. `entries` is PDF source to add to its dictionary."""

    def __init__(self, entries=""):
        self.entries = entries
        self.content = ""
        self.picture = None
        self.tags = []

    def text(self, text, x=72, y=112, size=11, font="regular", tag=None):
        """Draw lines downward from a baseline. The font "unmapped" has no map to Unicode.

        In "wide" and the symbol fonts each code is its own character, and is an em wide.
        """
        drawn = ""
        for number, line in enumerate(text.splitlines()):
            codes = _codes(line, font)
            drawn += f"BT /{font} {size} Tf {x} {HEIGHT - y - 1.25 * size * number} Td <{codes}> Tj ET\n"
        if tag:
            drawn = f"/{tag} << /MCID {len(self.tags)} >> BDC\n{drawn}EMC\n"
            self.tags.append(tag)
        return self.draw(drawn)

    def runs(self, *runs, x=72, y=112):
        """One line, of runs that are each (text, font, size, rise)."""
        drawn = (f"/{font} {size} Tf {rise} Ts <{_codes(text, font)}> Tj " for text, font, size, rise in runs)
        return self.draw(f"BT {x} {HEIGHT - y} Td {''.join(drawn)} 0 Ts ET\n")

    def show(self, page, x=72, y=300, width=320, height=100):
        """Draw a picture of another page, with its top left corner at a place."""
        self.picture = picture(page)
        return self.draw(f"q {width} 0 0 {height} {x} {HEIGHT - y - height} cm /Scan Do Q\n")

    def table(self, rows, y=200, width=110):
        for r, row in enumerate(rows):
            for c, cell in enumerate(row):
                self.draw(f"{72 + c * width} {HEIGHT - y - 20 * (r + 1)} {width} 20 re S\n")
                self.text(cell, x=76 + c * width, y=y + 20 * r + 14, size=10)
        return self

    def draw(self, operators):
        self.content += operators
        return self


def _codes(text, font):
    return text.encode("cp1252" if font in _FONTS else "utf-16-be").hex()


def picture(page, degrees=0):
    """The width, height and grey pixels of a page as a scanner would see it."""
    import pypdfium2

    with pypdfium2.PdfDocument(pdf([page])) as document:
        bitmap = document[0].render(scale=2, rotation=degrees, grayscale=True)
        return bitmap.stride, bitmap.height, bytes(bitmap.buffer)


def scan(page, degrees=0):
    """A page that is only a picture of the given one."""
    width, height, _ = pixels = picture(page, degrees)
    scanned = Page(f"/MediaBox [0 0 {width / 2} {height / 2}]")
    scanned.picture = pixels
    return scanned.draw(f"q {width / 2} 0 0 {height / 2} 0 0 cm /Scan Do Q\n")


def pdf(pages, *, info=None, bookmarks=(), catalog="", password=None):
    """A PDF with a page for each string or `Page`. An empty string is a blank page.

    A bookmark is (level, title, page), both from 1. The password "" only forbids copying.
    """
    writer = _Writer(password)
    root, tree = writer.add(), writer.add()
    fonts = _fonts(writer)
    pages = [_flow(page) if isinstance(page, str) else page for page in pages]
    kids = [_page(writer, page, tree, fonts, index) for index, page in enumerate(pages)]
    box = f"/MediaBox [0 0 {WIDTH} {HEIGHT}]"
    writer.set(tree, f"<< /Type /Pages {box} /Count {len(kids)} /Kids [{' '.join(kids)}] >>")
    if bookmarks:
        outline = writer.add()
        writer.set(outline, f"<< {_outline(writer, list(bookmarks), outline, kids)} >>")
        catalog += f" /Outlines {outline}"
    if any(page.tags for page in pages):
        catalog += f" /MarkInfo << /Marked true >> /StructTreeRoot {_structure(writer, pages, kids)}"
    writer.set(root, f"<< /Type /Catalog /Pages {tree} {catalog} >>")
    about = " ".join(f"/{name} {_string(value)}" for name, value in (info or {}).items())
    return writer.finish(f"/Root {root} /Info {writer.add(f'<< {about} >>')}")


def _flow(text):
    lines = [piece for line in text.splitlines() for piece in textwrap.wrap(line, 85) or [""]]
    latin = text.encode("cp1252", "replace").decode("cp1252") == text
    return Page().text("\n".join(lines), font="regular" if latin else "japanese")


def _string(text):
    return f"<feff{text.encode('utf-16-be').hex()}>"


def _fonts(writer):
    fonts = {
        name: f"<< /Type /Font /Subtype /Type1 /BaseFont /{face} /Encoding /WinAnsiEncoding >>"
        for name, face in _FONTS.items()
    }
    ranges = " ".join(f"<{high:02x}00> <{high:02x}ff> <{high:02x}00>" for high in _BLOCKS)
    to_unicode = f"/ToUnicode {writer.stream(f'{len(_BLOCKS)} beginbfrange {ranges} endbfrange'.encode())}"
    for name, (face, encoding, ordering) in _COMPOSITE_FONTS.items():
        descriptor = writer.add(f"<< /Type /FontDescriptor /FontName /{face} /Flags 4 >>")
        glyphs = writer.add(
            f"<< /Type /Font /Subtype /CIDFontType0 /BaseFont /{face} /FontDescriptor {descriptor}"
            f" /CIDSystemInfo << /Registry (Adobe) /Ordering ({ordering}) /Supplement 0 >> >>"
        )
        fonts[name] = (
            f"<< /Type /Font /Subtype /Type0 /BaseFont /{face} /Encoding /{encoding}"
            f" /DescendantFonts [{glyphs}] {to_unicode if name in ('wide', 'symbol', 'wingdings') else ''} >>"
        )
    return " ".join(f"/{name} {writer.add(font)}" for name, font in fonts.items())


def _page(writer, page, tree, fonts, index):
    resources = f"/Font << {fonts} >>"
    if page.picture:
        width, height, pixels = page.picture
        kind = f"/Subtype /Image /Width {width} /Height {height} /ColorSpace /DeviceGray /BitsPerComponent 8"
        resources += f" /XObject << /Scan {writer.stream(pixels, kind)} >>"
    return writer.add(
        f"<< /Type /Page /Parent {tree} /Contents {writer.stream(page.content.encode())}"
        f" /Resources << {resources} >> /StructParents {index} {page.entries} >>"
    )


def _outline(writer, bookmarks, parent, kids):
    """Write the bookmarks below one parent, and give the entries that link it to them."""
    starts = [index for index, (level, _, _) in enumerate(bookmarks) if level <= bookmarks[0][0]]
    items = [writer.add() for _ in starts]
    for number, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=False)):
        _, title, page = bookmarks[start]
        following = f"/Next {items[number + 1]}" if end else ""
        children = _outline(writer, bookmarks[start + 1 : end], items[number], kids)
        links = f"/Parent {parent} /Dest [{kids[page - 1]} /Fit] {following} {children}"
        writer.set(items[number], f"<< /Title {_string(title)} {links} >>")
    return f"/First {items[0]} /Last {items[-1]}" if items else ""


def _structure(writer, pages, kids):
    root = writer.add()
    elements = [
        " ".join(writer.add(f"<< /S /{tag} /P {root} /Pg {kid} /K {n} >>") for n, tag in enumerate(page.tags))
        for page, kid in zip(pages, kids, strict=True)
    ]
    parents = " ".join(f"{index} [{own}]" for index, own in enumerate(elements))
    writer.set(
        root, f"<< /Type /StructTreeRoot /K [{' '.join(elements)}] /ParentTree << /Nums [{parents}] >> >>"
    )
    return root


class _Writer:
    """Numbered objects. With a password, streams (but no strings) get the standard 40-bit encryption."""

    def __init__(self, password):
        self.objects = []
        self.key, self.trailer = None, ""
        if password is not None:
            padded = (password.encode("latin-1") + _PASSWORD_PADDING)[:32]
            owner, identifier = bytes(range(32)), bytes(range(16))
            rights = _NO_COPYING.to_bytes(4, "little", signed=True)
            self.key = hashlib.md5(padded + owner + rights + identifier).digest()[:5]
            user = _rc4(self.key, _PASSWORD_PADDING)
            lock = f"<< /Filter /Standard /V 1 /R 2 /P {_NO_COPYING} /O <{owner.hex()}> /U <{user.hex()}> >>"
            self.trailer = f"/Encrypt {self.add(lock)} /ID [<{identifier.hex()}> <{identifier.hex()}>]"

    def add(self, source=""):
        self.objects.append(source)
        return f"{len(self.objects)} 0 R"

    def set(self, reference, source):
        self.objects[int(reference.split()[0]) - 1] = source

    def stream(self, data, entries=""):
        data = zlib.compress(data)
        if self.key:
            number = (len(self.objects) + 1).to_bytes(5, "little")
            data = _rc4(hashlib.md5(self.key + number).digest()[:10], data)
        head = f"<< {entries} /Filter /FlateDecode /Length {len(data)} >>"
        return self.add(f"{head}\nstream\n{data.decode('latin-1')}\nendstream")

    def finish(self, trailer):
        body, table = "%PDF-1.7\n", ""
        for number, source in enumerate(self.objects, 1):
            table += f"{len(body):010} 00000 n \n"
            body += f"{number} 0 obj\n{source}\nendobj\n"
        size = len(self.objects) + 1
        end = f"trailer\n<< /Size {size} {trailer} {self.trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
        return f"{body}xref\n0 {size}\n0000000000 65535 f \n{table}{end}".encode("latin-1")


def _rc4(key, data):
    state, j = list(range(256)), 0
    for i in range(256):
        j = (j + state[i] + key[i % len(key)]) % 256
        state[i], state[j] = state[j], state[i]
    result, j = bytearray(), 0
    for count, byte in enumerate(data, 1):
        i = count % 256
        j = (j + state[i]) % 256
        state[i], state[j] = state[j], state[i]
        result.append(byte ^ state[(state[i] + state[j]) % 256])
    return bytes(result)
