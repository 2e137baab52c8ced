"""What an edit began from, and the edits that must not become deltas."""

from functools import cached_property

from pstack_sync._adapters.git.working_copy import checked_out, ignored
from pstack_sync._adapters.workspace import Folder
from pstack_sync._core.classify import Difference
from pstack_sync._core.last_sync import Records
from pstack_sync._core.render import Rendered, Shipped
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import object_id
from pstack_sync._values.findings import Code, Finding

_CHANGED = "its deltas or its source changed since the last sync here, so recording would undo that change."


class Origins:
    """The lock travels with a pull, so it does not show what this working copy had. The journal and git do."""

    def __init__(self, disk: Folder, spec: Spec, rendered: Rendered, records: Records) -> None:
        self._root, self._spec, self._rendered, self._records = disk.root, spec, rendered, records

    def is_edit(self, difference: Difference) -> bool:
        """A file that was never here was not deleted by hand."""
        at = difference.at
        if difference.code is not Code.MISSING:
            return difference.code is not Code.OUTDATED
        if self._records.journal:
            return at in self._records.journal or at in self._in_git
        return at in self._in_git or (bool(self._records.written_here(at)) and at not in self._not_committed)

    def refusal(self, edit: Difference) -> Finding | None:
        item = self._rendered.files.get(edit.path)
        if item and item.source and self._spec.delta(item.steps[0].delta).template:
            step = f"Make the edit in {item.source}, then run `sync-upstream --force`."
            return Finding(
                edit.code, edit.path, f"This file is filled in from a template. {step}", delta=item.steps[0].delta
            )
        if item is None or self._began_from(edit.at, item):
            return None
        if edit.found is None:
            return Finding(Code.OUTDATED, edit.path, f"This file is gone, and {_CHANGED} Run sync-upstream first.")
        step = "Take the change back and record first, or run `sync-upstream --force` and edit again."
        return Finding(Code.OUTDATED, edit.path, f"This file was edited by hand, and {_CHANGED} {step}")

    def _began_from(self, at: str, item: Shipped) -> bool:
        """Whether the file, before the edit, was what the deltas give today."""
        records = self._records
        if item.file.fingerprint in records.written_here(at):
            return True
        # A committed file travels with the lock.
        blobs = {item.file.blob, object_id("blob", item.file.data, "sha256")}
        if at in self._in_git and (records.written(at, item.file) if records.lock else blobs & self._in_git[at]):
            return True
        # With no record of any sync there is no telling, and that will do where no source is at stake.
        copies = any(self._spec.delta(step.delta).sources for step in item.steps)
        return not (records.lock or records.journal or copies)

    @cached_property
    def _in_git(self) -> dict[str, set[str]]:
        return checked_out(self._root)

    @cached_property
    def _not_committed(self) -> dict[str, str]:
        return ignored(self._root, self._records.outputs())
