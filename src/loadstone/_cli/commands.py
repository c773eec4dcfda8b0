"""The commands and their flags. Their work is imported late, so that --help is quick."""

import gc
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import click

from loadstone._errors import LoadstoneError, UsageError, exit_status
from loadstone._options import FIELDS
from loadstone._version import __version__
from loadstone._wording import one_line

F = TypeVar("F", bound=Callable[..., Any])
_Decorator: TypeAlias = Callable[[Any], Any]

_FOR_MANY = (
    *("depth", "max_pages", "scope", "no_sitemaps", "keep_boilerplate", "keep_duplicates"),
    *("max_results", "sort", "ascending"),
)
_FILE = click.Path(dir_okay=False, writable=True)
_output = click.option(
    "-o", "--output", type=_FILE, metavar="FILE", help="Write here, not to standard output."
)
_documents_output = click.option(
    "-o",
    "--output",
    metavar="FILE|DIR/",
    help="Write here, not to standard output. DIR/ gets a Markdown file for each input.",
)
_store = click.option("--store", metavar="DIR", help="The folder in which a sync keeps its documents.")
_config = click.option(
    "--config", metavar="FILE", help="Read the settings from this file, not loadstone.toml."
)


def _flag(name: str, help: str) -> Callable[[F], F]:
    return click.option(name, is_flag=True, default=None, help=help)


def _run_options(command: F) -> F:
    """What `load` and `sync` share."""
    decorators = [
        click.argument("sources", nargs=-1, metavar="[SOURCE]..."),
        click.option(
            "--source-list", metavar="FILE", help="Take a SOURCE from each line; - is standard input."
        ),
        click.option(
            "--ledger", type=_FILE, metavar="FILE", help="Write each input's outcome as JSON Lines."
        ),
        click.option("--report", type=_FILE, metavar="FILE.html", help="Write a page that sums up the run."),
        _config,
        _flag("--strict", "Exit with 1 also for missing, empty or cut-off inputs, and for warnings."),
        _flag("--fail-fast", "Stop at the first input that fails."),
        click.option(
            "--cluster", metavar="ADDRESS", help="Fetch and parse on this dask.distributed cluster."
        ),
        click.option("-q", "--quiet", is_flag=True, help="Print no progress, and a summary only on failure."),
    ]
    return _decorated(command, [*decorators, *_source_options(FIELDS)])


def _input_options(command: F) -> F:
    """Those that bear on a single input."""
    return _decorated(command, _source_options(name for name in FIELDS if name not in _FOR_MANY))


def _source_options(names: Iterable[str]) -> list[_Decorator]:
    decorators: list[_Decorator] = []
    for name in names:
        declared = FIELDS[name]
        flag, default, help = "--" + name.replace("_", "-"), declared.default, declared.metadata["help"]
        if isinstance(default, bool):
            decorators.append(_flag(flag, help))
        elif help:
            many = isinstance(default, tuple)
            notes = [*(["repeatable"] if many else []), *([f"default: {_shown(default)}"] if default else [])]
            help += f"  [{'; '.join(notes)}]" if notes else ""
            decorators.append(
                click.option(flag, metavar=declared.metadata["value_name"], multiple=many, help=help)
            )
    return decorators


def _decorated(command: F, decorators: list[_Decorator]) -> F:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def _shown(default: object) -> str:
    match default:
        case int() if default >= 10**9:
            return f"{default // 10**9}GB"
        case int() if default >= 10**6:
            return f"{default // 10**6}MB"
        case int() | float():
            return f"{default:g}"
        case tuple():
            return ", ".join(default)
    return str(default)


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, ())}


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="loadstone")
def loadstone() -> None:
    """Turn websites, folders and other sources into citable documents, and keep an index in step.

    Exit status: 0, nothing failed; 1, an input, a model or a sink failed; 2, wrong usage, or a store or
    cluster that can't be used; 3, a sync held back a source.
    """


@loadstone.command()
@_documents_output
@_run_options
def load(sources: tuple[str, ...], **flags: Any) -> int:
    """Write the documents of each SOURCE as JSON Lines.

    A SOURCE is a folder, a file, the URL of a site, a bucket, an SFTP folder or a video, git+URL, or
    arxiv:ID_OR_QUERY. With none, loadstone.toml lists them.
    """
    from loadstone._cli import loading

    return loading.load(sources, _given(flags))


@loadstone.command()
@_store
@click.option(
    "--embed", metavar="MODEL", help="Keep vectors for search and sinks: openai:MODEL or onnx:REPO_OR_FOLDER."
)
@click.option(
    "--to",
    metavar="SINK",
    multiple=True,
    help="Keep this index in step: postgresql://host/db#table, qdrant:URL_OR_PATH#collection or "
    "python:module:name.  [repeatable]",
)
@click.option("--summary", type=_FILE, metavar="FILE.json", help="Write the run's figures, for monitoring.")
@click.option(
    "--changes", type=_FILE, metavar="FILE", help="Append the new upserts and deletes, as JSON Lines."
)
@_flag("--dry-run", "Print the changes, and store nothing.")
@_flag("--prune", "Also remove pages no longer linked, and sources no longer named.")
@click.option(
    "--grace",
    metavar="TIME",
    help="Believe a 404, or a sudden loss of text, after this long, as in 30m or 2d.  [default: 12h]",
)
@_flag("--allow-mass-change", "Apply the removals and losses of text that a sync holds back.")
@_flag("--refresh", "Read every input again, and learn boilerplate anew.")
@_run_options
def sync(sources: tuple[str, ...], **flags: Any) -> int:
    """Bring a store in step with each SOURCE. Only what has changed is read."""
    from loadstone._cli import syncing

    return syncing.sync(sources, _given(flags))


class _Search(click.Command):
    """A whole query may look like an option, as --dry-run does. Beside a query, that is a mistyped one."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, list(args))
        except click.NoSuchOption as error:
            query = [each for each in args if each.startswith(error.option_name)][:1]
            rest = super().parse_args(ctx, [*(each for each in args if [each] != query), "--", *query])
            if list(ctx.params["query"]) != query:
                raise
            return rest


@loadstone.command(cls=_Search)
@click.argument("query", nargs=-1, required=True)
@_store
@click.option("-k", type=click.IntRange(1), default=5, metavar="N", help="Give N hits.  [default: 5]")
@click.option(
    "--where",
    metavar="KEY=VALUE",
    multiple=True,
    help="Search only what has this metadata.  [repeatable]",
)
@click.option("--json", "as_json", is_flag=True, help="Print each hit as a line of JSON.")
@_config
def search(
    query: tuple[str, ...],
    store: str | None,
    k: int,
    where: tuple[str, ...],
    as_json: bool,
    config: str | None,
) -> int:
    """Find the passages that best answer QUERY, with citations."""
    from loadstone._cli import searching

    return searching.search(" ".join(query), _find_store(store, config), k, where, as_json=as_json)


@loadstone.command()
@click.argument("input")
@click.option(
    "-o", "--output", type=_FILE, metavar="FILE.html", help="Write a page, not text for the terminal."
)
@click.option("--full", is_flag=True, help="Show all of a huge input, and of each passage that was left out.")
@_config
@_input_options
def inspect(input: str, output: str | None, full: bool, **flags: Any) -> int:
    """Show what is kept of one page or file, and where it is cut.

    What is left out is marked. It is read as load would read it, but no link is followed.
    """
    from loadstone._cli import inspecting

    return inspecting.run(input, output, _given(flags), in_full=full)


@loadstone.command()
@_store
@_config
@_documents_output
def export(store: str | None, config: str | None, output: str | None) -> int:
    """Write a store's documents as JSON Lines."""
    from loadstone._cli import exporting

    return exporting.export(_find_store(store, config), output)


@loadstone.command()
@click.argument("input")
@_store
@_config
def why(input: str, store: str | None, config: str | None) -> int:
    """Say what became of one file or URL, and what to do."""
    from loadstone._outputs import write_out
    from loadstone._sync.store import Store

    text = Store(_find_store(store, config)).why(input)
    return write_out(None, lambda file: file.write(text.encode()))


@loadstone.command()
@_store
@_config
@_output
def report(store: str | None, config: str | None, output: str | None) -> int:
    """Write a page that sums up the last sync."""
    from loadstone._outputs import write_out
    from loadstone._report import write_report
    from loadstone._store import history, views
    from loadstone._store.ledger import RunLedger

    with views.reading(_find_store(store, config)) as db:
        if not (runs := history.runs(db)):
            raise UsageError("no sync has finished in this store yet")
        return write_out(output, lambda file: write_report(file, RunLedger(db, "ledger"), runs[0], runs[1:]))


@loadstone.command()
@_store
@_config
def mcp(store: str | None, config: str | None) -> int:
    """Serve a store to an MCP client, read-only, over stdio."""
    from loadstone._mcp import server_of

    server_of(_find_store(store, config).absolute()).run("stdio")
    return 0


def _find_store(store: str | None, config: str | None) -> Path:
    """For the commands that only read a store, and so work while a sync is running."""
    from loadstone._config import DEFAULT_FILE, store_in

    if not store and (config or os.path.exists(DEFAULT_FILE)):
        store = store_in(Path(config or DEFAULT_FILE))
    if not store:
        raise UsageError("name the store with --store DIR")
    return Path(store)


def main() -> None:
    # The process is ours alone, and a run makes many objects but few cycles.
    gc.set_threshold(50_000)
    try:
        status = loadstone.main(prog_name="loadstone", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        status = exit_status(KeyboardInterrupt())
    except (LoadstoneError, OSError) as error:
        click.echo(f"Error: {one_line(str(error))}", err=True)
        status = exit_status(error)
    sys.exit(status)
