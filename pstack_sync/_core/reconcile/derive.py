"""New deltas for edited texts, with the shortest anchors that find nothing else."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.reconcile.draft import Draft, drafted, files_key, short_name
from pstack_sync._core.render import translate
from pstack_sync._text.diff import PHRASE, belong_together, joined, word_changes, word_diff
from pstack_sync._text.edits import (
    BOM,
    Edit,
    edited_part,
    edited_range,
    line_bounds,
    occurrences,
    splice,
    view,
    words_after,
    words_before,
)
from pstack_sync._values import limits
from pstack_sync._values.files import File, Mode
from pstack_sync._values.findings import Place

_SHORTEST, _LONGEST = 3, 200
_PUNCTUATION = 3  # edits this close together are parts of one word, such as a path


@dataclass(frozen=True)
class Repeat:
    find: str
    replacement: str
    hits: Mapping[str, int]

    def keys(self) -> dict[str, Any]:
        return {"kind": "replace", "find": self.find, "with": self.replacement, "count": sum(self.hits.values())}


Pairs = Mapping[str, tuple[File, File]]
"""By upstream path: the file as rendered, and the file as wanted. Both are regular files."""

Grouping = Callable[[str, Sequence[Edit]], list[Edit]]
"""Joins a text's word edits into the edits that get one delta each."""

_Proposal = tuple[str, list[str], dict[str, Any]]
"""A name, the files, and the other keys."""

_FEW_WORDS = 20
_LONGEST_EDIT = 2_000


def by_sentences(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """Join the edits that lie in one sentence, or only a few words apart."""
    runs: list[list[Edit]] = []
    for edit in edits:
        if (
            runs
            and belong_together(text, runs[-1][-1].end, edit.start)
            and edit.end - runs[-1][0].start < _LONGEST_EDIT
        ):
            runs[-1].append(edit)
        else:
            runs.append([edit])
    return [Edit(run[0].start, run[-1].end, edited_part(text, run[0].start, run[-1].end, run)) for run in runs]


def by_phrases(text: str, edits: Sequence[Edit]) -> list[Edit]:
    """Join only the edits that are a few characters apart."""
    return joined(text, edits, PHRASE)


def derive(pairs: Pairs, draft: Draft, translated: Collection[str], grouping: Grouping = by_sentences) -> set[str]:
    """Declare deltas for the pairs, and return the files that got an override.

    An override voids the earlier deltas, so a file in `translated` gets one only if no text delta gives its bytes.
    """
    proposals, whole = _proven(pairs, overridden(pairs, translated), grouping)
    for name, files, keys in proposals:
        draft.declare(name, {"kind": keys["kind"], "files": files_key(files), **keys})
    for path in sorted(whole):
        source = draft.store(path, File(pairs[path][1].data))
        draft.declare(f"{short_name(path)}-override", {"kind": "override", "files": files_key([path]), "from": source})
    for mode, name in ((Mode.EXECUTABLE, "executable"), (Mode.FILE, "not-executable")):
        if files := [path for path, (old, new) in pairs.items() if old.mode != new.mode == mode]:
            draft.declare(name, {"kind": "chmod", "files": files_key(files), "executable": mode is Mode.EXECUTABLE})
    return whole


def _proven(pairs: Pairs, whole: set[str], grouping: Grouping) -> tuple[list[_Proposal], set[str]]:
    """Return the text deltas that the render confirms, and `whole` with the files for which there are none."""
    changed = {path: (old, new) for path, (old, new) in pairs.items() if old.data != new.data and path not in whole}
    proposals = list(_proposals(changed, grouping))
    too_long = {path for _, files, keys in proposals if _length(keys) > limits.DERIVED_CHARACTERS for path in files}
    failed = too_long or _not_reproduced(changed, proposals)
    return _proven(pairs, whole | failed, grouping) if failed else (proposals, whole)


def overridden(pairs: Pairs, translated: Collection[str]) -> set[str]:
    """Return the files for which no text deltas are tried."""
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


def _proposals(pairs: Pairs, grouping: Grouping) -> Iterator[_Proposal]:
    texts = {path: view(old.data.decode()) for path, (old, _) in pairs.items()}
    wanted = {path: view(new.data.decode()) for path, (_, new) in pairs.items()}
    yield from _text_deltas(texts, wanted, grouping)
    crlf = [path for path, (old, new) in pairs.items() if b"\r\n" not in old.data and b"\r\n" in new.data]
    if crlf:
        yield "crlf", crlf, {"kind": "replace", "regex": r"\n", "with": r"\r\n"}
    mark = BOM.encode()
    if marked := [path for path, (old, new) in pairs.items() if new.data[:3] == mark != old.data[:3]]:
        yield "bom", marked, {"kind": "replace", "regex": r"\A", "with": BOM, "count": len(marked)}


def text_keys(text: str, wanted: str) -> list[dict[str, Any]]:
    """Return the keys of the deltas for one text, in order."""
    return [keys for _, _, keys in _text_deltas({"": text}, {"": wanted}, by_sentences)]


def _text_deltas(texts: Mapping[str, str], wanted: Mapping[str, str], grouping: Grouping) -> Iterator[_Proposal]:
    """Yield one delta for each repeated edit, and then one delta for each group of edits that still differs.

    Repeats are looked for among whole groups, and among words if that takes fewer deltas.
    """
    edits = {path: word_diff(text, wanted[path]) for path, text in texts.items()}
    groups = {path: grouping(text, edits[path]) for path, text in texts.items()}
    words = {path: joined(text, edits[path], _PUNCTUATION) for path, text in texts.items()}
    options = []
    for candidates in [groups] if words == groups else [groups, words]:
        repeats, now = _repeats(texts, candidates)
        rest = {
            path: groups[path] if text == texts[path] else grouping(text, word_diff(text, wanted[path]))
            for path, text in now.items()
        }
        options.append((repeats, now, rest))
    repeats, now, rest = min(options, key=lambda option: len(option[0]) + sum(map(len, option[2].values())))
    for repeat in repeats:
        yield " ".join(repeat.find.split()[:4]), sorted(repeat.hits), repeat.keys()
    for path, text in now.items():
        yield from ((short_name(path), [path], keys) for keys in _single_edits(text, wanted[path], rest[path]))


def _repeats(texts: Mapping[str, str], edits: Mapping[str, Sequence[Edit]]) -> tuple[list[Repeat], dict[str, str]]:
    """Return the edits that were made more than once, the most frequent first, and the texts with those edits made."""
    places, repeats, now = _places(texts, edits), [], dict(texts)
    ranked = sorted((-sum(map(len, held.values())), len(pair[0]), pair) for pair, held in places.items())
    claimed = {path: bytearray(len(text)) for path, text in texts.items()}
    for _, _, (find, replacement) in takewhile(lambda row: row[0] < -1, ranked):
        # A file takes part only if the maintainer made this edit wherever its text occurs.
        held = {
            path: starts
            for path, starts in places[find, replacement].items()
            if not any(any(claimed[path][at : at + len(find)]) for at in starts)
            and set(occurrences(texts[path], find)) == starts
            and now[path].count(find) == len(starts)
        }
        if sum(map(len, held.values())) > 1:
            for path, starts in held.items():
                now[path] = now[path].replace(find, replacement)
                for at in starts:
                    claimed[path][at : at + len(find)] = b"\1" * len(find)
            repeats.append(Repeat(find, replacement, {path: len(starts) for path, starts in held.items()}))
    return repeats, now


def _places(
    texts: Mapping[str, str], edits: Mapping[str, Sequence[Edit]]
) -> dict[tuple[str, str], dict[str, set[int]]]:
    """Return where each edit was made, by its old and new words, with and without a little context."""
    places: dict[tuple[str, str], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for path, text in texts.items():
        for edit in edits[path]:
            edit = trimmed(text, edit)
            for start, end in {(edit.start, edit.end), *_contexts(text, edit, 3)}:
                if len(text[start:end].strip()) >= _SHORTEST and end - start <= _LONGEST:
                    places[text[start:end], edited_range(text, edit, start, end)][path].add(start)
    return places


def _single_edits(text: str, wanted: str, edits: Sequence[Edit]) -> Iterator[dict[str, Any]]:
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
    """Return the files that the real render does not reproduce. No text delta can remove a BOM, for example."""
    chains: dict[str, list[Delta]] = {path: [] for path in pairs}
    for name, files, keys in proposals:
        delta = drafted({"id": name, "reason": "", **keys}, Place("a recorded delta"))
        for path in files:
            chains[path].append(delta)

    def reproduced(path: str) -> bool:
        file, steps = translate(pairs[path][0], chains[path])
        return file.data == pairs[path][1].data and sum(step.changed for step in steps) == len(chains[path])

    return {path for path in pairs if not reproduced(path)}


_ENOUGH = 8  # a shorter anchor is unique only by luck, and could move to other text unnoticed
_SHORTEST_SPAN = 80
_REACH = (0, 1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 256)


def _contexts(text: str, edit: Edit, most: int = len(_REACH)) -> Iterator[tuple[int, int]]:
    """Yield ever wider ranges around an edit. Among equally wide ranges, those on fewer lines come first."""
    for reach in _REACH[:most]:
        splits = dict.fromkeys([(reach, 0), (0, reach), (reach // 2, reach - reach // 2)])
        ranges = [(words_before(text, edit.start, left), words_after(text, edit.end, right)) for left, right in splits]
        yield from sorted(ranges, key=lambda bounds: text.count("\n", *bounds))


def trimmed(text: str, edit: Edit) -> Edit:
    """Return the edit without the spaces that both sides start or end with."""
    old = text[edit.start : edit.end]
    head = min(len(side) - len(side.lstrip(" ")) for side in (old, edit.text))
    tail = min(len(side) - len(side.rstrip(" ")) for side in (old[head:], edit.text[head:]))
    return Edit(edit.start + head, edit.end - tail, edit.text[head : len(edit.text) - tail])


def keys_for(text: str, edit: Edit) -> dict[str, Any]:
    """Return the kind, and the keys after `files`. `text` must not be empty."""
    return (
        _insert(text, edit) or (edit.end - edit.start > _SHORTEST_SPAN and passage(text, edit)) or _replace(text, edit)
    )


def _is_unique(text: str, start: int, end: int) -> bool:
    return start < end and text.find(text[start:end]) == start == text.rfind(text[start:end])


def _is_anchor(text: str, start: int, end: int) -> bool:
    return len(text[start:end].strip()) >= _ENOUGH and _is_unique(text, start, end)


def _replace(text: str, edit: Edit) -> dict[str, Any]:
    found = (bounds for test in (_is_anchor, _is_unique) for bounds in _contexts(text, edit) if test(text, *bounds))
    start, end = next(found, (0, len(text)))
    replacement = edited_range(text, edit, start, end)
    return {"kind": "replace", "find": text[start:end], "with": replacement, "count": 1}


def _insert(text: str, edit: Edit) -> dict[str, Any] | None:
    at = edit.start
    if at != edit.end or not edit.text.endswith("\n") or text[max(0, at - 1) : at] not in ("", "\n"):
        return None
    for side, inside in (("after", at - 1), ("before", at)):
        if 0 <= inside < len(text):
            start, stop = line_bounds(text, inside, inside + 1)
            for end in (words_after(text, start, amount) for amount in range(2, 9)):
                if _is_anchor(text, start, end := min(end, stop - 1)):
                    return {"kind": "insert", side: text[start:end], "text": edit.text}
    return None


def passage(text: str, edit: Edit) -> dict[str, Any] | None:
    """Return the keys of a span, whose baseline shows any later change of the text between the anchors."""
    for start, end in _contexts(text, edit, 5):
        heads = (words_after(text, start, amount) for amount in range(2, 9))
        head = next((at for at in heads if _is_anchor(text, start, at)), end)
        for tail in (words_before(text, end, amount) for amount in range(2, 9)):
            if head <= tail < end and text.find(text[tail:end], head) == tail:
                replacement = edited_range(text, edit, start, end)
                return {"kind": "span", "from": text[start:head], "to": text[tail:end], "with": replacement}
    return None
