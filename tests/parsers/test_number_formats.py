import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstone._parsers.office.number_formats import BUILT_IN, formatted, formatted_text, hides

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'
PHONE = "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####"
MILLIONS = '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0'


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1 / 3, "", "0.333333333333333"),
        (-2.5, 'General" kg"', "-2.5 kg"),
        (12, "@", "12"),
        (1234.565, "#,##0.00", "1,234.57"),
        (2.5, "0.0#", "2.5"),
        (5, "#.##", "5"),
        (5, '"R$"\\ #,##0.00', "R$ 5.00"),
        (7, '#,##0.00\\ "kr"', "7.00 kr"),
        (-5, "[$$-409]#,##0.00", "-$5.00"),
        (5, "[$CHF-807] #,##0.00", "CHF 5.00"),
        (5, "[$-409]0.00", "5.00"),
        (12.5, "0.0 mm", "12.5 mm"),
        (5, '"Rs." 0', "Rs. 5"),
        (5, "CHF 0.00", "CHF 5.00"),
        (1500, "HK$#,##0", "HK$1,500"),
        (1500, "Rs. #,##0", "Rs. 1,500"),
        (5, "S/ 0.00", "S/ 5.00"),
        (5, "RM0.00", "RM5.00"),
        (-5, BUILT_IN[8], "($5.00)"),
        (0.075, "0%", "8%"),
        (2.5, "0", "3"),
        (0.256, "0.0%", "25.6%"),
        (7, '0"%"', "7%"),
        (1234.5, ACCOUNTING, "$1,234.50"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (-40, '0" CR";0" DR"', "40 DR"),
        (-33.9, '0.0"°N";0.0"°S"', "33.9°S"),
        (0, '"Yes";;"No"', "No"),
        (0, '0.00;-0.00;"free"', "free"),
        (1_234_567, MILLIONS, "1.2M"),
        (12_345, MILLIONS, "12.3K"),
        (-12, MILLIONS, "-12"),
        (1_234_567, '#,##0,"k"', "1,235k"),
        (1.5, "# ?/?", "1 1/2"),
        (0.3125, '# ??/16" in"', "5/16 in"),
        (2, "# ?/?", "2"),
        (1.25, "?/?", "5/4"),
        (12345, "0.00E+00", "1.23E+04"),
        (0.00099999, "0.00E+00", "1.00E-03"),
        (12345, "##0.0E+0", "12.3E+3"),
        (1234, "00000", "01234"),
        (12345678, "00000\\-0000", "01234-5678"),
        (5551234, PHONE, "555-1234"),
        (2125551234, PHONE, "(212) 555-1234"),
        (612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (42, '"INV-"0000', "INV-0042"),
        (12345678, "[>=10000000]##\\,##\\,##\\,##0;##,##0", "1,23,45,678"),
        (26 / 24 + 5 / 1440, "[h]:mm", "26:05"),
        (0.0625, "[mm]:ss", "90:00"),
        (-0.0625, "[h]:mm:ss", "-1:30:00"),
        (45352, "dd/mm/yyyy", "2024-03-01"),
        (45352, "[$-F800]mmmm", "2024-03-01"),
        (45352.5, "d.m.yy h:mm", "2024-03-01T12:00:00"),
        (0.75, "h:mm AM/PM", "18:00:00"),
        (61.25 / 86400, "mm:ss.00", "00:01:01.250"),
        (59, BUILT_IN[14], "1900-02-28"),
        (-1500, BUILT_IN[38], "(1,500)"),
    ],
)
def test_a_number_reads_as_shown(number, code, text):
    assert formatted(number, code) == text


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (-18, "0;[Red]0", "-18"),
        (-18, '0 "kr";[Red]0 "kr"', "-18 kr"),
        (-18, '0" (net)";[Red]0" (net)"', "-18 (net)"),
        (-18, "0;;", "-18"),
        (-18, '[>=1000]0,"K";0" units (net)"', "-18 units (net)"),
        (-18, "[<0]-0;0", "-18"),
        (-18, "[Red][<0]0;0", "-18"),
        (0.004, "0", "0.004"),
        (-0.00126, "0.0%", "-0.1%"),
        (-0.000126, "0.0%", "-0.013%"),
        (400, '0,"k"', "0.4k"),
        (1.6e-19, '0.00" C"', "1.6e-19 C"),
        (0.3 - 0.1 - 0.2, "0.00", "0.00"),
        (0.01, "# ?/?", "0.01"),
        (0, "#,###", "0"),
        (0, ACCOUNTING, "$0.00"),
        (0, '#,##0 "€";-#,##0 "€";"-" "€"', "0 €"),
        (42, ";;;", "42"),
        (150, '[>100]"high";0', "high (150)"),
        (1.5, "h:mm", "36:00:00"),
        (0.02, "[h]", "0:28:48"),
        (-3, "yyyy-mm-dd", "-3"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ],
)
def test_no_format_makes_it_another_number(number, code, text):
    assert formatted(number, code) == text


def test_dates_may_count_from_1904():
    assert formatted(43890, "d mmm yy", is_1904=True) == "2024-03-01"


def test_text_and_hiding():
    assert formatted_text("A", '0;0;0;@" (draft)"') == "A (draft)"
    assert formatted_text("A", "0.00") == "A"
    assert [hides(code) for code in (";;;", ";;;@", '"";""', "0;;;", "General", "")] == [True] * 3 + [
        False
    ] * 3


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.floats(), st.lists(st.sampled_from([*'0#?.,%/;"\\_*@ -8hmsdy[]', "E+", "[<5]", "[h]", "General"])))
def test_any_code_gives_some_text(number, pieces):
    assert formatted(number, "".join(pieces))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.floats(1e-6, 1e15), st.sampled_from(["0", "#,##0.00", "#.#", "0.0E+00", "000;[Red]000"]), st.booleans()
)
def test_what_is_written_is_near_the_number(size, code, is_negative):
    number = -size if is_negative else size
    shown = float(re.sub(",", "", formatted(number, code)))
    assert shown == pytest.approx(number, rel=0.051, abs=0.5) and shown * number > 0
