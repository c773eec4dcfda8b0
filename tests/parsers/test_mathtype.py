import pytest

from loadstone._parsers.office.equations.mathtype import equation_tex


class Version3:
    head, blank = b"\3\1\1\3\0\x0a", b"\x11"
    fraction, root, script, sum, brackets = (14, 0), (13, 1), (15, 2), (29, 1), (1, 0)

    def line(self, *parts):
        return b"\1" + b"".join(map(self.stored, parts)) + b"\0"

    def stored(self, part):
        return part if isinstance(part, bytes) else b"".join(map(self.character, part))

    def character(self, character):
        return b"\2\x83" + character.encode("utf-16-le")

    def dotted(self, character):
        return b"\x22" + self.character(character)[1:] + b"\6\2\0"

    def template(self, kind, *slots, sign=""):
        lines = b"".join(self.line(slot) if slot else self.blank for slot in slots)
        return self.opening(3) + bytes([*kind, 0]) + lines + self.stored(sign) + b"\0"

    def matrix(self, *cells):
        return self.opening(5) + b"\0\0\0\2\2\0\0" + b"".join(map(self.line, cells)) + b"\0"

    def opening(self, kind):
        return bytes([kind])


class Version5(Version3):
    # An encoding, a font, preferences with one size and one style, a colour and a record of the future.
    head = b"\5\1\0\6\0DSMT6\0\1\x13Win\0\x11\5Arial\0\x12\0\1\x21\x2f\0\1\1\0\x10\0" + bytes(6) + b"\x64\1\7"
    blank = b"\1\1"
    fraction, root, script, sum, brackets = (11, 0), (10, 1), (29, 0), (16, 0x70), (1, 3)

    def line(self, *parts):
        return b"\1\0" + super().line(*parts)[1:]

    def character(self, character):
        return b"\2\4" + super().character(character)[1:] + b"?"

    def dotted(self, character):
        return b"\2\5" + self.character(character)[2:] + b"\6\0\2\0"

    def opening(self, kind):
        return bytes([kind, 0])


@pytest.mark.parametrize("form", [Version3(), Version5()], ids=["3", "5"])
def test_an_equation(form):
    stream = b"\x1c" + bytes(27) + form.head + form.line(
        "1",
        form.template(form.fraction, "3", "4"),
        "−10",
        form.template(form.script, "", "6"),
        form.template(form.root, form.dotted("x"), "3"),
        form.template(form.sum, "a%", "i=1", "n", sign="∑"),
        form.template(form.brackets, form.matrix("1", "2", "3", "4"), sign="()"),
    )  # fmt: skip
    assert equation_tex(stream) == (
        r"1\frac{3}{4}−10^{6}\sqrt[3]{\dot{x}}\sum_{i=1}^{n}{a\%}(\begin{matrix}1 & 2 \\ 3 & 4\end{matrix})"
    )
    assert {equation_tex(stream[:size]) for size in range(len(stream))} == {None}


def test_other_versions_and_endless_nesting_are_not_read():
    assert equation_tex(b"\2\0\2\1\1\3\0\1\0\0") is None
    assert equation_tex(b"\2\0" + Version3.head + b"\1" * 10_000) is None
