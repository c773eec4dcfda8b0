"""The objects below a bucket's prefix, as a folder, or one object."""

from collections.abc import Generator
from functools import partial
from itertools import chain, islice

from loadstone._content import Listed
from loadstone._errors import Evidence, Failed, Problem
from loadstone._model import Input
from loadstone._options import Options
from loadstone._sources.buckets.address import parse_address
from loadstone._sources.buckets.listing import Listing
from loadstone._sources.files.streamed import StreamedTree
from loadstone._sources.files.walker import as_named
from loadstone._sources.remote import RemoteSource

# By extra.
_CLIENTS = {"s3": "s3:S3Client", "gcs": "gcs:GcsClient", "azure": "azure:AzureClient"}
_LOOK_AHEAD = 1000
_REFUSALS = ("access-denied", "no-credentials")


class BucketSource(RemoteSource):
    def __init__(self, url: str, options: Options) -> None:
        self._address = address = parse_address(url)
        self._is_unlisted = False
        # The keys of those that the walk could not enter.
        self._failed_folders: set[str] = set()
        client = f"loadstone._sources.buckets.{_CLIENTS[address.extra]}"
        super().__init__(address.name, options, client, address.extra, address.login)

    def files(self) -> Generator[Input, None, None]:
        """A name may be that of a folder, of an object, or of both."""
        bucket, prefix = self._address.bucket, self._address.prefix
        listing = Listing(partial(self.remote.page, bucket, prefix), prefix)
        tree = StreamedTree(
            listing, self.key_prefix, self._paths_in, read=self.read_rules, look_ahead=_LOOK_AHEAD
        )
        has_files = False
        try:
            for item in self.walk(tree):
                has_files = True
                if isinstance(item.problem, Failed):
                    self._failed_folders.add(item.key)
                yield item
        except Failed as problem:
            # One may be allowed to read an object, but not to list its bucket.
            if problem.reason not in _REFUSALS or not (own := self._own_object()) or not own.size:
                raise
            self._is_unlisted = True
        else:
            own = self._own_object()
        if own and (own.size or not listing.objects):
            yield as_named(Input(self.name, own.version or None, size=own.size))
        elif not has_files and (listing.objects or not prefix):
            raise Failed("empty", "It holds no object. Check that it is the right one.")
        elif not has_files:
            detail = f"The bucket has no such folder, and no such object that may be read. {self._hint()}"
            raise Failed("not-found", detail)

    def _paths_in(self, folder: str) -> list[str]:
        root = self._address.prefix
        page = partial(self.remote.page, self._address.bucket, root + folder, delimiter="/")
        first = islice(chain.from_iterable(Listing(page, root + folder).pages()), _LOOK_AHEAD)
        return [each.path.removeprefix(root) for each in first if each.path != root + folder]

    def _own_object(self) -> Listed | None:
        if not self._address.key:
            return None
        try:
            own: Listed = self.remote.stat(self._address.bucket, self._address.key)
        except Failed as problem:
            # A policy for "docs/*" refuses any question about "docs".
            if problem.reason not in ("not-found", *_REFUSALS):
                raise
            return None
        return own

    def _hint(self) -> str:
        if "*" in self.name:
            return "For a pattern, name the folder and pass --include."
        return "Check its spelling: case counts, names are whole, and %20 is not a space."

    def place_of(self, path: str | None) -> str:
        address = self._address
        return f"{address.bucket}/{address.key if path is None else address.prefix + path}"

    def revisit(self, item: Input) -> Problem | None:
        """There is one listing for all folders."""
        if self.incomplete or self._is_unlisted:
            problem = self.context.problem_of(self.name)
            why = f" ({problem.reason})" if problem else ""
            return Failed("not-listed", f"{self.name} could not be listed to its end{why}. Mend that.")
        return super().revisit(item)

    def problem_of_folder(self, key: str) -> Problem | None:
        """A line with a folder's name may be that of an object."""
        problem = super().problem_of_folder(key)
        is_left_out = problem and self.evidence(problem.outcome, problem.reason) is Evidence.EXCLUDED
        return problem if is_left_out or key in self._failed_folders else None
