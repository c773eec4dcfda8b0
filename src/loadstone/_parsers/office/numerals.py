"""A list item's number in each of the formats of ECMA-376, 17.18.59."""

_LARGEST_SPELLED = 999
_ROMAN = {1000: "M", 900: "CM", 500: "D", 400: "CD", 100: "C", 90: "XC", 50: "L", 40: "XL"}
_ROMAN |= {10: "X", 9: "IX", 5: "V", 4: "IV", 1: "I"}
# After the last letter, each is doubled.
_ALPHABETS = {
    "lowerLetter": "abcdefghijklmnopqrstuvwxyz",
    "upperLetter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "russianLower": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "russianUpper": "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
    "chicago": "*†‡§",
}
# After the last sign, programs differ, so digits take over.
_SERIES = {
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "aiueoFullWidth": "アイウエオカキクケコサシスセソタチツテトナニヌネノ",
    "irohaFullWidth": "イロハニホヘトチリヌルヲワカヨタレソツネナラム",
    "aiueo": "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉ",
    "iroha": "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑ",
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "ideographDigital": "一二三四五六七八九",
    "ideographLegalTraditional": "壹貳參肆伍陸柒捌玖",
    "chineseLegalSimplified": "壹贰叁肆伍陆柒捌玖",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "hebrew1": "אבגדהוזחטי",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hindiVowels": "कखगघङचछजझञटठडढणतथदधन",
    "thaiLetters": "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
    # These two have no names in the standard. From the sixth on, Greek counts in two ways.
    "lowerGreek": "αβγδε",
    "upperGreek": "ΑΒΓΔΕ",
}
# The signs for one to ten.
_COUNTING = dict.fromkeys(
    ("chineseCounting", "japaneseCounting", "taiwaneseCounting"), "一二三四五六七八九十"
)
_COUNTING["koreanCounting"] = "일이삼사오육칠팔구십"
_PADDED = {"decimalZero": 2, "decimalZero3": 3, "decimalZero4": 4, "decimalZero5": 5}
_ONES = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = {"one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth"}
_ORDINALS |= {"nine": "ninth", "twelve": "twelfth"}
_OTHERS = ("lowerRoman", "upperRoman", "ordinal", "cardinalText", "ordinalText")


def numeral(number: int, format: str) -> str:
    """In a format that is not known, digits give the same number."""
    if format in ("none", "bullet"):
        return ""
    if format in _PADDED:
        return str(number).zfill(_PADDED[format])
    if not 0 < number <= _LARGEST_SPELLED:
        return str(number)
    if letters := _ALPHABETS.get(format):
        turns, index = divmod(number - 1, len(letters))
        return letters[index] * (turns + 1)
    if format.endswith("Roman"):
        return _roman(number).lower() if format == "lowerRoman" else _roman(number)
    if format == "ordinal":
        return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10 * (number % 100 // 10 != 1), "th")
    if number < 100 and (signs := _COUNTING.get(format.removesuffix("Thousand"))):
        return _counted(number, signs)
    if number < 100 and format in ("cardinalText", "ordinalText"):
        return _in_english(number, is_ordinal=format == "ordinalText")
    return _SERIES.get(format, "")[number - 1 : number] or str(number)


def format_like(sample: str) -> str:
    """The format that begins as a sample does, such as "i" or "α, β, γ, ..."."""
    first = sample.split(", ")[:2]
    for format in ("decimal", *_OTHERS, *_PADDED, *_ALPHABETS, *_COUNTING, *_SERIES):
        if all(numeral(number, format) == shown for number, shown in enumerate(first, 1)):
            return format
    return "decimal"


def _roman(number: int) -> str:
    letters = ""
    for value, letter in _ROMAN.items():
        count, number = divmod(number, value)
        letters += letter * count
    return letters


def _counted(number: int, signs: str) -> str:
    """Twenty-one is two, ten, one."""
    tens, ones = divmod(number, 10)
    return signs[tens - 1] * (tens > 1) + signs[-1] * (tens > 0) + signs[ones - 1] * (ones > 0)


def _in_english(number: int, *, is_ordinal: bool) -> str:
    tens, ones = divmod(number, 10) if number >= 20 else (0, number)
    words = [_TENS.split()[tens - 2]] * (tens > 0) + [_ONES.split()[ones - 1]] * (ones > 0)
    if is_ordinal:
        words[-1] = _ORDINALS.get(words[-1]) or words[-1].replace("ty", "tie") + "th"
    return "-".join(words).capitalize()
