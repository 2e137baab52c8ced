"""Which files a check reads, and a notice for each that it cannot."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping

from pstack_sync._core.classify import present
from pstack_sync._core.last_sync import read_records
from pstack_sync._core.piisms import Scan
from pstack_sync._core.spec import Spec
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import LimitError
from pstack_sync._values.files import File, Mode, Reader
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.memo import Memo


def shipped_paths(spec: Spec, reader: Reader, memo: Memo) -> tuple[set[str], list[str]]:
    """Every output path, whatever `ignore` says, and the `node_modules` folders, in which only a sync's are known."""
    records = read_records(reader, memo)
    if not spec.output:
        vendored = [paths.below(at, paths.SNAPSHOT) for at in reader.walk(paths.SNAPSHOT, paths.is_clutter)]
        spec = spec.knowing({*records.upstream(), *vendored})
    skip = Clutter(spec.output, spec.reserves)
    written = [paths.below(at, spec.output) for at in records.outputs() if paths.within(at, spec.output)]
    return present(spec, reader, skip).union(written), sorted(filter(spec.owns, skip.installed))


class Clutter:
    """What a walk below `top` skips. It notes the folders of installed packages among that."""

    def __init__(self, top: str, also: Callable[[str], bool]) -> None:
        self._top, self._also = top, also
        self.installed: set[str] = set()

    def __call__(self, at: str) -> bool:
        path = paths.below(at, self._top)
        if not paths.is_clutter(path):
            return self._also(at)
        self.installed.update(re.findall(r"\A(?:.*?/)??node_modules(?=/|\Z)", path))
        return True


def scan_all(
    reader: Reader, shown: Mapping[str, str], scan: Callable[[str, File], Scan | None]
) -> tuple[list[Scan], list[Finding]]:
    """The scans of the files in `shown`, and a notice for each that has none, under the name that it gives."""
    scans, unread = [], []
    for at, name in shown.items():
        try:
            file = reader.read(at)
        except LimitError:
            unread.append(_unread(name, f"it is over the limit of {limits.FILE_BYTES:,} bytes"))
            continue
        if file and (found := scan(name, file)):
            scans.append(found)
        elif file and file.mode.regular:
            unread.append(_unread(name, "it has NUL bytes, as a picture or UTF-16 text does"))
        elif file and not (file.mode is Mode.LINK and _leads_into(at, file, shown)):
            unread.append(_unread(name, f"it is {file.mode.noun}"))
    return scans, unread


def _leads_into(at: str, link: File, files: Iterable[str]) -> bool:
    target = posixpath.normpath(posixpath.join(posixpath.dirname(at), os.fsdecode(link.data)))
    return any(paths.within(path, target) for path in files)


def _unread(name: str, why: str) -> Finding:
    return Finding(Code.UNCHECKED, name, f"This was not read: {why}.")


def installed_notice(name: str) -> Finding:
    return _unread(name, "it holds installed packages")
