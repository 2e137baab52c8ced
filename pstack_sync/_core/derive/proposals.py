"""Deltas proposed for edited files, and kept only where the render reproduces the edit."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from pstack_sync._core.deltas import Delta
from pstack_sync._core.derive.anchors import keys_for, trimmed
from pstack_sync._core.derive.draft import Draft, drafted, files_key, short_name
from pstack_sync._core.derive.repeats import Differ, take_repeats
from pstack_sync._core.render.translate import translate
from pstack_sync._text.diff import PHRASE, joined, word_changes, word_edits
from pstack_sync._text.edits import BOM, Edit, splice, view, within
from pstack_sync._text.rewording import belong_together, rewording
from pstack_sync._values import limits
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Place

Pairs = Mapping[str, tuple[File, File]]
"""By upstream path: the file as rendered, and as it should be. Both are regular files."""

_Proposal = tuple[str, list[str], dict[str, Any]]
"""A name, the files, and the other keys."""

_FEW_WORDS = 20
_PASSAGE = 2_000


def derive(pairs: Pairs, draft: Draft, translated: Collection[str] = (), edits_of: Differ | None = None) -> set[str]:
    """Returns the files that got an override. That voids earlier deltas, so `translated` files get one last of all."""
    changed = {path: pair for path, pair in pairs.items() if pair[0].data != pair[1].data}
    whole = overridden(changed, translated)
    while True:
        proposals = list(_proposals({path: pair for path, pair in changed.items() if path not in whole}, edits_of))
        too_long = {path for _, files, keys in proposals if _length(keys) > limits.DERIVED_CHARACTERS for path in files}
        failed = too_long or _not_reproduced(changed, proposals) - whole
        if not failed:
            break
        whole |= failed
    for name, files, keys in proposals:
        draft.declare(name, {"kind": keys["kind"], "files": files_key(files), **keys})
    for path in sorted(whole):
        source = draft.store(path, File(pairs[path][1].data))
        draft.declare(f"{short_name(path)}-override", {"kind": "override", "files": files_key([path]), "from": source})
    for mode, name in ((Mode.EXECUTABLE, "executable"), (Mode.FILE, "not-executable")):
        if files := [path for path, (old, new) in pairs.items() if old.mode != new.mode == mode]:
            draft.declare(name, {"kind": "chmod", "files": files_key(files), "executable": mode is Mode.EXECUTABLE})
    return whole


def overridden(pairs: Pairs, translated: Collection[str]) -> set[str]:
    """The files for which no text deltas are tried."""
    changed = {path: pair for path, pair in pairs.items() if pair[0].data != pair[1].data}
    return {path for path, (old, new) in changed.items() if _needs_override(old, new, path in translated)}


def _length(keys: Mapping[str, Any]) -> int:
    return sum(len(value) for value in keys.values() if isinstance(value, str))


def _needs_override(old: File, new: File, translated: bool) -> bool:
    before, after = old.text(), new.text()
    if before is None or after is None:
        return True
    words, removed, _ = word_changes(before, after)
    return not translated and words > _FEW_WORDS and removed * 2 > words


def _proposals(pairs: Pairs, edits_of: Differ | None) -> Iterator[_Proposal]:
    texts = {path: view(old.data.decode()) for path, (old, _) in pairs.items()}
    wanted = {path: view(new.data.decode()) for path, (_, new) in pairs.items()}
    for repeat in take_repeats(texts, wanted, edits_of):
        yield " ".join(repeat.find.split()[:4]), sorted(repeat.hits), repeat.keys()
    for path, text in texts.items():
        for keys in _single_edits(text, wanted[path], edits_of or _phrases):
            yield short_name(path), [path], keys
    crlf = [path for path, (old, new) in pairs.items() if b"\r\n" not in old.data and b"\r\n" in new.data]
    if crlf:
        yield "crlf", crlf, {"kind": "replace", "regex": r"\n", "with": r"\r\n"}
    mark = BOM.encode()
    if marked := [path for path, (old, new) in pairs.items() if new.data[:3] == mark != old.data[:3]]:
        yield "bom", marked, {"kind": "replace", "regex": r"\A", "with": BOM, "count": len(marked)}


def text_keys(text: str, wanted: str) -> list[dict[str, Any]]:
    """The deltas for one text, in order."""
    texts = {"": text}
    repeats = [repeat.keys() for repeat in take_repeats(texts, {"": wanted})]
    return [*repeats, *_single_edits(texts[""], wanted, _phrases)]


def _phrases(text: str, wanted: str) -> list[Edit]:
    return joined(text, word_edits(text, wanted), PHRASE)


def by_sentences(text: str, wanted: str) -> list[Edit]:
    """All that changes in one sentence, or only a few words apart, as one edit."""
    runs: list[list[Edit]] = []
    for edit in rewording(text, wanted):
        if runs and belong_together(text, runs[-1][-1].end, edit.start) and edit.end - runs[-1][0].start < _PASSAGE:
            runs[-1].append(edit)
        else:
            runs.append([edit])
    return [Edit(run[0].start, run[-1].end, within(text, run[0].start, run[-1].end, run)) for run in runs]


def _single_edits(text: str, wanted: str, edits_of: Differ) -> Iterator[dict[str, Any]]:
    edits = edits_of(text, wanted)
    if not text and wanted:
        yield {"kind": "replace", "regex": r"\A", "with": wanted.replace("\\", "\\\\"), "count": 1}
    elif len(edits) * len(text) <= limits.DERIVED_SCAN_BYTES:
        shift = 0
        for edit in edits:
            edit = trimmed(text, Edit(edit.start + shift, edit.end + shift, edit.text))
            yield keys_for(text, edit)
            text = splice(text, [edit])
            shift += len(edit.text) - (edit.end - edit.start)


def _not_reproduced(pairs: Pairs, proposals: list[_Proposal]) -> set[str]:
    """Text deltas cannot say everything, such as a BOM taken away. The real render decides."""
    chains: dict[str, list[Delta]] = {path: [] for path in pairs}
    for name, files, keys in proposals:
        delta = drafted({"id": name, "reason": "", **keys}, Place("a recorded delta"))
        for path in files:
            chains[path].append(delta)

    def reproduced(path: str) -> bool:
        file, steps = translate(pairs[path][0], chains[path])
        return file.data == pairs[path][1].data and sum(step.changed for step in steps) == len(chains[path])

    return {path for path in pairs if not reproduced(path)}
