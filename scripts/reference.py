"""Writes the pages of docs/reference that are made from the code: options, Python names and reasons.

To change what they say, change the help text, the docstring or the table of reasons, and run this again.
"""

import ast
import functools
import inspect
import itertools
import re
import textwrap
from pathlib import Path

import click

import loadstone
from loadstone import Entry, Ledger, Outcome, _option_values
from loadstone._cli.commands import loadstone as program
from loadstone._config import RUN_KEYS
from loadstone._errors import REASONS, reason_of
from loadstone._omissions import KINDS, PICTURES, meaning_of
from loadstone._options import FIELDS, RUN_KEYWORDS, Options

ROOT = Path(__file__).parents[1]
NOTICE = "<!-- Made by scripts/reference.py. Edit the code, and run that. -->"
MODULES = ("loadstone", "loadstone.langchain", "loadstone.haystack", "loadstone.llamaindex")
# Callers are given these, and don't make them.
RESULTS = ("Run", "AsyncRun", "Ledger", "Entry", "SyncResult", "Change", "Hit", "Hits", "File")
# Methods that only loadstone itself calls.
INTERNAL = ("of", "inputs", "describe_failures")
END_OF_FIELDS = "The rest is private."
WIDTH = 110


def table(header, rows):
    def line(cells):
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def as_markdown(text):
    """Of a text that was written for the terminal. Flags, patterns and addresses become code."""
    code = r"(?<!\w)(?:'([^']+)'|(--[a-z-]*[a-z]|\w+:[\w/][^\s,]*\w))"
    return re.sub(code, lambda found: f"`{found[1] or found[2]}`", " ".join(text.split()))


# The source is read and not imported, so that no extra is needed, and comments can be had.


@functools.cache
def source_of(module):
    path = ROOT / "src" / module.replace(".", "/")
    text = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_text(encoding="utf-8")
    return ast.parse(text), text.splitlines()


def definition(module, name):
    """The module and node of a class or function of ours, by its name in some module; or None."""
    for node in ast.walk(source_of(module)[0]):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name and not node.col_offset:
            return module, node
        is_ours = isinstance(node, ast.ImportFrom) and node.module.startswith("loadstone")
        if is_ours and name in (alias.name for alias in node.names):
            return definition(node.module, name)
    return None


def members(module, name):
    """Those of a class by name, each with its module: its own, and then what it inherits from ours."""
    if not (found := definition(module, name)):
        return {}
    module, node = found
    own = {name: (module, each) for each in node.body if (name := name_of(each))}
    for base in node.bases:
        own |= {name: each for name, each in members(module, ast.unparse(base)).items() if name not in own}
    return own


def name_of(node):
    match node:
        case ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]):
            return name
    return getattr(node, "name", None)


def comment_on(module, node):
    above = (line.strip() for line in reversed(source_of(module)[1][: node.lineno - 1]))
    lines = list(itertools.takewhile(lambda line: line.startswith("#"), above))
    return " ".join(line.removeprefix("# ") for line in reversed(lines))


def options_page():
    flags = {}
    for command in program.commands.values():
        for option in (each for each in command.params if isinstance(each, click.Option)):
            flags.setdefault((option.name, option.help), (option, []))[1].append(command.name)
    yield "# Options"
    yield "## Commands"
    yield table(["Command", "What it does"], map(command_row, program.commands.values()))
    yield as_markdown(program.help.partition("\n\n")[2])
    yield "## Options of a run"
    yield (
        "Each holds for a whole run. The Python names are keywords of `loadstone.load` and "
        "`loadstone.sync`, as far as that command has the flag. The TOML keys go at the top of "
        "[`loadstone.toml`](../usage.md#loadstonetoml)."
    )
    rows = [run_row(*each) for (name, _), each in flags.items() if name not in FIELDS or name == "grace"]
    yield table(["Flag", "Commands", "Python", "TOML", "Meaning"], rows)
    yield "## Options of a source"
    yield (
        "`load`, `sync` and `inspect` take these. In `loadstone.toml` and in Python, each source may have "
        "its own, as it may have its own `grace`. The TOML key is the flag without its leading dashes. "
        "A flag with `...` can be repeated, and takes a list in TOML and Python; `header` and `metadata` "
        "also take a mapping. A SIZE is bytes, or as in `20KB` or `1.5GB`."
    )
    by_name = {name: each for (name, _), each in flags.items()}
    for group in reversed(Options.__bases__):
        title, _, where = inspect.getdoc(group).partition("\n\n")
        yield f"### {title.rstrip('.')}"
        yield where
        names = [each for each in group.__dataclass_fields__ if is_for_callers(each)]
        yield table(["Flag", "Python", "Default", "Meaning"], (source_row(each, by_name) for each in names))


def is_for_callers(name):
    return FIELDS[name].metadata["read"] is not _option_values.unset


def command_row(command):
    arguments = command.collect_usage_pieces(click.Context(command))[1:]
    return f"`{' '.join(['loadstone', command.name, *arguments])}`", as_markdown(command.help)


def flag_of(option):
    spelling = " ".join(filter(None, [", ".join(option.opts), option.metavar]))
    return f"`{spelling}`{'...' if option.multiple else ''}"


def help_of(option):
    """What it does, and its default."""
    meaning, _, notes = option.help.partition("  [")
    return as_markdown(meaning), notes.partition("default: ")[2].removesuffix("]")


def run_row(option, commands):
    name, (meaning, default) = option.name, help_of(option)
    is_keyword = name in (*RUN_KEYWORDS, *FIELDS, *inspect.signature(loadstone.sync).parameters)
    is_key = name in (*RUN_KEYS, *FIELDS) and {"load", "sync"} & {*commands}
    return (
        flag_of(option),
        ", ".join(commands),
        f"`{name}`" if is_keyword else "",
        f"`{name.replace('_', '-')}`" if is_key else "",
        f"{meaning} The default is {default}." if default else meaning,
    )


def source_row(name, flags):
    if name not in flags:
        return "", f"`{name}`", "", comment_on(*members(Options.__module__, "Options")[name])
    option, commands = flags[name]
    meaning, default = help_of(option)
    return (
        flag_of(option),
        f"`{name}`",
        default,
        meaning + ("" if "inspect" in commands else " Not for `inspect`."),
    )


def python_page():
    yield "# Python names"
    yield (
        "These names, [the options](options.md), [the fields](fields.md) and [the reason codes](reasons.md) "
        "keep working from release to release. The wording of details and warnings may change. "
        "Modules that begin with an underscore are private. `loadstone.__version__` is the release."
    )
    for module in MODULES:
        tree = source_of(module)[0]
        names = next(ast.literal_eval(node.value) for node in ast.walk(tree) if name_of(node) == "__all__")
        yield f"## {module}"
        yield ast.get_docstring(tree)
        found = {name: definition(module, name) for name in names if not name.startswith("_")}
        for name in sorted(found, key=lambda name: (name[0].isupper(), name.endswith("Error"))):
            yield f"### {name}"
            yield from describe(*found[name])


def describe(module, node):
    if not (docstring := ast.get_docstring(node)):
        raise SystemExit(f"{module}.{node.name} is public, and needs a docstring")
    if isinstance(node, ast.FunctionDef):
        return [code_block(signature(node.name, node)), docstring]
    found, fields = members(module, node.name), dict(public_fields(module, node))
    lines = [f"- `{head_of(each)}`: {comment}".removesuffix(": ") for each, comment in fields.items()]
    return [class_head(node, found, fields), docstring, "\n".join([*lines, *method_lines(found)])]


def class_head(node, found, fields):
    """How it is made, if callers make it; or else what it is."""
    if node.name not in RESULTS and "__init__" in found:
        return code_block(signature(node.name, found["__init__"][1]).removesuffix(" -> None"))
    if node.name not in RESULTS and is_dataclass(node):
        arguments = ", ".join(map(ast.unparse, fields))
        return code_block(re.sub(r"field\(default_factory=(\w+)\)", r"\1()", f"{node.name}({arguments})"))
    bases = [f"`{base}`" for base in map(ast.unparse, node.bases) if not base.startswith("_")]
    return bases and f"Based on {' and '.join(bases)}."


def public_fields(module, node):
    is_record = is_dataclass(node) or any(ast.unparse(base).endswith("Enum") for base in node.bases)
    for field in (each for each in node.body if isinstance(each, ast.Assign | ast.AnnAssign)):
        if (comment := comment_on(module, field)).startswith(END_OF_FIELDS):
            return
        if not name_of(field).startswith("_") and (comment or is_record):
            yield field, comment


def head_of(field):
    """An attribute with its type, or an enum's member with its value."""
    return ast.unparse(field).partition(" = ")[0] if isinstance(field, ast.AnnAssign) else ast.unparse(field)


def is_dataclass(node):
    return any(ast.unparse(each).startswith("dataclass") for each in node.decorator_list)


def method_lines(found):
    for name, (_, node) in found.items():
        is_method = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and not name.startswith("_")
        if is_method and name not in INTERNAL and (docstring := ast.get_docstring(node)):
            is_property = any(ast.unparse(each).endswith("property") for each in node.decorator_list)
            shown = f"{name}: {ast.unparse(node.returns)}" if is_property else signature(name, node)
            yield f"- `{shown}`: {textwrap.indent(docstring, '  ').lstrip()}"


def signature(name, node):
    arguments = re.sub(r"^(self|cls)(, )?", "", ast.unparse(node.args)).replace("=", " = ")
    start = "async " if isinstance(node, ast.AsyncFunctionDef) else ""
    return f"{start}{name}({arguments}) -> {ast.unparse(node.returns)}"


def code_block(line):
    """Long lines are broken between arguments."""
    glued = re.sub(r" (?!\*|\w+: )", "\0", line)
    lines = textwrap.fill(
        glued, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return "```py\n" + lines.replace("\0", " ") + "\n```"


def reasons_page():
    yield "# Reason codes"
    yield (
        "An input that did not load has one of these in [the ledger](../ledger.md), under its outcome. "
        "The line's `detail` says what to do in the case at hand. A source that gives nothing is `failed`, "
        "whatever the reason."
    )
    yield (
        "**Strict** says whether it fails a run with `--strict`. **Stored documents** says what a sync does "
        "with those that the input gave before, unless [a wider rule](../sync.md#deletion-needs-evidence) "
        "keeps them. Documents go at once if a file is emptied, if a new `--scope` leaves a page out, or if "
        "your own source skips an input with a code of its own."
    )
    outcomes = members(Outcome.__module__, "Outcome")
    for outcome in dict.fromkeys(outcome for outcome, _ in REASONS):
        yield f"## {outcome}"
        yield comment_on(*outcomes[outcome.name])
        codes = sorted(code for each, code in REASONS if each == outcome)
        rows = [reason_row(outcome, code) for code in [*codes, ""] if reason_of(outcome, code).explanation]
        yield table(["Reason", "Meaning", "What to do", "Strict", "Stored documents"], rows)
    yield "## Omitted words"
    yield "These are the kinds in a ledger line's [`omitted`](../ledger.md#omitted-words)."
    yield table(["Kind", "Meaning"], ((f"`{k}`", as_markdown(meaning_of(k))) for k in [*KINDS, PICTURES]))


def reason_row(outcome, code):
    reason = reason_of(outcome, code)
    meaning, advice = re.fullmatch(r"(.*?\.)(?: |$)(.*)", as_markdown(reason.explanation)).groups()
    fails = any(Ledger.of([Entry("", outcome, code)]).failures(strict=True))
    return (
        f"`{code}`" if code else "Any other",
        meaning,
        advice,
        "Yes" if fails else "No",
        reason.evidence.value,
    )


def pages():
    made = {"options": options_page(), "python": python_page(), "reasons": reasons_page()}
    return {
        ROOT / f"docs/reference/{name}.md": "\n\n".join(filter(None, [NOTICE, *blocks])) + "\n"
        for name, blocks in made.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
