"""From a command's flags to a job."""

from collections.abc import Sequence
from typing import Any

from loadstone._engine.run import Job
from loadstone._options import FIELDS
from loadstone._outputs import WRITTEN, files_to_write, partial
from loadstone._plan import plan

_SETTINGS = (*WRITTEN, "quiet", "store", "embed", "to", "dry_run", "prune", "allow_mass_change", "refresh")


def job_of(sources: Sequence[str], flags: dict[str, Any], *, is_sync: bool = False) -> Job:
    # An absent --quiet must not outrank the file's.
    given = {name: flags.pop(name, None) for name in _SETTINGS}
    settings = {name: None if value in (False, ()) else value for name, value in given.items()}
    # An error spells an option as it was given.
    options = {name.replace("_", "-") if name in FIELDS else name: value for name, value in flags.items()}
    job = plan(sources, options, is_sync=is_sync, **settings)
    files = files_to_write(job).values()
    # On Linux the last two lead to the files that a shell redirects to.
    job.will_write(*files, *map(partial, files), job.options.store, "/dev/stdout", "/dev/stderr")
    return job
