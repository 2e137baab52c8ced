"""Each file of a failing port, from what it should be to what it is."""

from collections.abc import Iterator
from contextlib import suppress

from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.parity_report.changes import Diff, compared
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._core.verdict import Verdict
from pstack_sync._values import paths
from pstack_sync._values.errors import PortError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, FileClass, Finding
from pstack_sync._values.memo import Memo


def name_on_disk(finding: Finding) -> str | None:
    """The name under which `differences` has a finding's file."""
    return paths.join(paths.SNAPSHOT, finding.path) if finding.path and _is_in_snapshot(finding) else finding.path


def differences(folder: Folder, verdict: Verdict, source: Source) -> Iterator[tuple[str, Diff]]:
    """Output files go by their output path, and the snapshot's by their path from the port's root."""
    for name, at, wanted in (
        *_in_base(folder, verdict, source),
        *_in_snapshot(folder, verdict, source),
        *_in_output(verdict),
    ):
        if (found := folder.read(at)) != wanted:
            yield name, compared(f"disk {name}", wanted, found)


def _is_in_snapshot(finding: Finding) -> bool:
    return (
        finding.code is Code.VENDOR_TAMPERED and finding.path != paths.PROOF and not paths.in_base(finding.path or "")
    )


def _in_base(folder: Folder, verdict: Verdict, source: Source) -> Iterator[tuple[str, str, File | None]]:
    tampered = [it.path for it in verdict.findings if it.code is Code.VENDOR_TAMPERED and it.path]
    if verdict.spec.extends and (tampered := [path for path in tampered if paths.within(path, paths.BASE)]):
        with suppress(PortError):
            files = source.fetch_base(verdict.spec.followed, folder, Memo()).files
            yield from ((path, path, files.get(path)) for path in tampered)


def _in_snapshot(folder: Folder, verdict: Verdict, source: Source) -> Iterator[tuple[str, str, File | None]]:
    """The proof has only hashes, so upstream's text must come from the cache or from upstream, if either answers."""
    pin = verdict.spec.pin
    if tampered := [it.path for it in verdict.findings if it.path and _is_in_snapshot(it)]:
        with suppress(PortError):
            files = (verdict.snapshot or source.upstream_of(verdict.spec, folder).snapshot(pin.rev, pin.paths)).files
            for path in tampered:
                yield (at := paths.join(paths.SNAPSHOT, path)), at, files.get(path)


def _in_output(verdict: Verdict) -> Iterator[tuple[str, str, File | None]]:
    for entry in verdict.entries:
        if verdict.rendered and entry.file_class is FileClass.UNEXPLAINED:
            item = verdict.rendered.files.get(entry.path)
            yield entry.path, paths.join(verdict.spec.output, entry.path), item and item.file
