"""What a jq query chooses of a file's values."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any

from loadstone._errors import Failed, Skipped
from loadstone._model import without_surrogates
from loadstone._omissions import words_of
from loadstone._parsers.file import File
from loadstone._parsers.json.values import DECODER, EarlierKey, Number, leaves, scalar

_PATH = re.compile(r"\.[\w.\[\]]*(?<!\.)")
# One step of the path that a query opens with: a key, "[]" or an index.
_STEP = re.compile(r'(?:[\s|(]|\[(?=\s*[.(]))*(?:\.(\w+)|\.?\[?"([^"\\]*)"\]?|\.?\[(\d*)\])\??')
# Variables that are set before the path, as in ".site as $site | .tickets[]".
_BINDINGS = re.compile(r"(?:\s*\.[\w.]*\s+as\s+\$\w+\s*\|(?=\s*[^\s$]))*")
_KEYS_OF_QUERY = re.compile(r'"(?:[^"\\]|\\.)*"|\.([A-Za-z_]\w*)')
# jq keeps only a key's last value. So it gets the earlier ones under the key and a number, in noncharacters.
_DISGUISE = re.compile("\ufdd0\\d+\ufdd1")
_DISGUISED_KEY = re.compile('"([^"\ufdd0]*+)\ufdd0')


def matches(query: str, values: Iterable[Any], file: File) -> Iterator[Any]:
    import jq  # type: ignore[import-not-found]

    # In a plain path, a list that a record lacks is no error.
    lenient = "." + re.sub(r"\.?\[\]", "|values|.[]", query).lstrip(".") if _PATH.fullmatch(query) else query
    # jq keeps a number's digits, but its binding would round them: so text goes in, and text comes out.
    program = jq.compile(f"({lenient}\n) | tojson")
    is_matched = has_nulls = fits = False
    named_keys, repeated_keys, count = set(words_of(query)), set(), 0
    for index, value in enumerate(values):
        # jq refuses half a surrogate pair.
        text = without_surrogates(_as_json(value))
        if "\ufdd0" in text:
            repeated_keys |= {key for key in _DISGUISED_KEY.findall(text) if named_keys >= set(words_of(key))}
        chosen: Counter[str] = Counter()
        try:
            for match in program.input_text(text):
                is_matched, has_nulls = is_matched or match != "null", has_nulls or match == "null"
                record = DECODER.decode(_DISGUISE.sub("", match))
                chosen.update(leaves(record))
                count += 1
                yield record
        except ValueError as error:
            cause = " ".join(str(error).split())[:300]
            advice = "Correct the query; []? passes over a list that some records lack."
            raise Failed("bad-query", f"--jq failed: {cause}. {advice}") from None
        fits = fits or (not is_matched and _fits(query, value, is_record=index > 0))
        file.omit("not-selected", "\n".join(_rest(leaves(value), chosen)), count)
    if repeated_keys:
        file.warn(
            f"The key {min(repeated_keys)!r} comes twice in one object, and --jq finds only its last value "
            "by that name. Choose the object around it to load them all."
        )
    if fits and not (is_matched or has_nulls):
        raise Skipped(
            "no-records", f"The list of --jq {query!r} is there, but it is empty or no record passes."
        )
    if not is_matched:
        raise Failed("no-match", f"Nothing in the file matches --jq {query!r}. Check the query's keys.")


def _rest(given: list[str], chosen: Counter[str]) -> Iterator[str]:
    """The keys and scalars that are in no match: neither whole, nor within a string that the query built."""
    others = []
    for leaf in given:
        if chosen.get(leaf):
            chosen[leaf] -= 1
        else:
            others.append(leaf)
    built = Counter(words_of(" ".join(chosen.elements())))
    for leaf in others:
        if built and all(built[word] > 0 for word in words_of(leaf)):
            built.subtract(words_of(leaf))
        else:
            yield leaf


def _fits(query: str, value: Any, *, is_record: bool) -> bool:
    """Whether a query that gave nothing found its list. If not, it is mistyped or the file is wrong."""
    start = position = bindings.end() if (bindings := _BINDINGS.match(query)) else 0
    found, has_records = [value], False
    while step := _STEP.match(query, position):
        key, index, position = step[1] or step[2], step[3], step.end()
        if index is None:
            found = [each[key] for each in found if isinstance(each, dict) and key in each]
        elif found and all(each in ([], {}) for each in found):
            return True
        else:
            lists = (list(each.values()) if isinstance(each, dict) else each for each in found)
            chosen = slice(int(index), int(index) + 1) if index else slice(None)
            found = [item for each in lists if isinstance(each, list) for item in each[chosen]]
            has_records = has_records or bool(found)
    if position == start:  # it opens with a filter or a function
        text, keys = _as_json(value), filter(None, _KEYS_OF_QUERY.findall(query, start))
        return is_record or isinstance(value, list) or value == {} or any(f'"{key}":' in text for key in keys)
    is_filtered = has_records and re.search(r"select|empty|values", query[position:])
    return bool(is_filtered) or any(each is not None for each in found)


def _as_json(value: Any) -> str:
    """`json.dumps` has no way to write a number as it was typed."""
    if isinstance(value, str):
        return value if isinstance(value, Number) else encode_basestring(value)
    # A comprehension would take a second frame for each level, and halve the depth that can be read.
    items: list[str] = []
    if isinstance(value, dict):
        for key, item in value.items():
            name = f"{key}\ufdd0{len(items)}\ufdd1" if isinstance(key, EarlierKey) else key
            items.append(f"{encode_basestring(name)}:{_as_json(item)}")
        return f"{{{','.join(items)}}}"
    if isinstance(value, list):
        items += map(_as_json, value)
        return f"[{','.join(items)}]"
    return scalar(value) or "null"
