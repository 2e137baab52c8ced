"""The questions about edits that cannot simply follow their file or sentence. A merge never guesses the answer."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pstack_sync._commands.update.merging.carry import Carried
from pstack_sync._commands.update.target import Move
from pstack_sync._core.deltas import Delta
from pstack_sync._core.merge.merged import Merged
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.revise import acting_on
from pstack_sync._core.merge.sentences import counted, resembling, words
from pstack_sync._core.merge.stages import Rewrites, text_of
from pstack_sync._core.renames import displaced_texts
from pstack_sync._core.render import Shipped
from pstack_sync._text.rewording import sentence_bounds
from pstack_sync._text.word_diff import word_diff
from pstack_sync._values.findings import Code, Finding

_NEARLY_THE_SAME = 0.7
_DISTINCT = 4  # words. A shorter sentence may stand in any file.

_Waiting = Mapping[str, Sequence[Delta]]
"""For each old file that has changed, the port's own deltas there that the maintainer has not accepted or edited."""


def questions(
    move: Move, merge: PortMerge, done: Carried, accept: Collection[str], edited: Collection[str]
) -> Iterator[Finding]:
    """`edited` are the output files that the maintainer has edited in this merge."""
    step, answered = merge.step, {*accept, *merge.step.fresh}
    waiting = {
        path: [delta for delta in acting_on(step.before, path, file) if not (delta.inherited or delta.id in answered)]
        for path, file in step.old.items()
        if step.new.get(path) != file
    }
    shipped = {path: item for path, item in done.shape.rendered.by_upstream().items() if item.path not in edited}
    yield from _unclear_renames(move, waiting)
    yield from _texts_in_other_files(move, waiting, shipped)
    yield from _sentences_in_other_files(move, merge, shipped, accept)
    yield from _ending_exclusions(move, waiting, done.rewrites)
    yield from (it for it in _edits_of_no_text(move, waiting, shipped) if it.path not in done.conflicts)


def _unclear_renames(move: Move, waiting: _Waiting) -> Iterator[Finding]:
    """Yield a finding for each file that is gone, if its deltas would have to follow it to a file that is like it."""
    sides = move.sides
    for old, candidates in move.maybe_moved.items():
        deltas = [
            delta
            for delta in waiting[old]
            if not all(map(delta.files.matches, candidates)) or (delta.purpose == "policy" and not delta.drops_files)
        ]
        if deltas:
            new, accepting = candidates[0], " ".join(f"--accept {shlex.quote(delta.id)}" for delta in deltas)
            message = (
                f"{sides.whose.capitalize()} removed {old}, and added {' and '.join(candidates[:3])}. "
                f"If that is a rename, pass --rename {shlex.quote(f'{old}={new}')}, and the deltas follow. "
                f"If not, pass {accepting}."
            )
            was, now = (text_of(file) or "" for file in (sides.old_files[old], sides.new_files[new]))
            finding = deltas[0].finding(Code.CONFLICT, move.place_of(new), "")
            yield replace(finding, message=message, detail="\n".join(word_diff(was, now, 5)) or None)


def _texts_in_other_files(move: Move, waiting: _Waiting, shipped: Mapping[str, Shipped]) -> Iterator[Finding]:
    """Yield a finding where the text of a file that the port excludes or edits would ship from another file."""
    sources = [path for path, deltas in waiting.items() if deltas and path not in move.moved]
    for old, new in displaced_texts(sources, move.sides.old_files, move.sides.new_files):
        delta = next((delta for delta in waiting[old] if not delta.files.matches(new)), None)
        if delta and new in shipped and new not in move.moved.values():
            what = (
                f"is for {old}, whose old text is now in {new}. "
                f"Give that file a delta too, or pass --accept {shlex.quote(delta.id)} to ship the file as it is."
            )
            yield delta.finding(Code.CONFLICT, shipped[new].path, what)


def _ending_exclusions(move: Move, waiting: _Waiting, rewrites: Rewrites) -> Iterable[Finding]:
    """Return a finding for each policy exclusion that the merge would take off a deleted file."""
    found: dict[str, Finding] = {}
    for old in [old for old in waiting if old not in move.moved and old not in move.maybe_moved]:
        for delta in [delta for delta in waiting[old] if delta.drops_files and delta.purpose == "policy"]:
            if not any(now.files.matches(old) for now in rewrites.get(delta.id, [delta])):
                what = (
                    f"is a policy, and {move.sides.whose} deleted this file. "
                    f"Check that no new file takes its place, then pass --accept {shlex.quote(delta.id)}."
                )
                found.setdefault(delta.id, delta.finding(Code.CONFLICT, old, what))
    return found.values()


def _edits_of_no_text(move: Move, waiting: _Waiting, shipped: Mapping[str, Shipped]) -> Iterator[Finding]:
    """Yield a finding where an edited file has become a link, a binary file or text in another encoding."""
    for old, deltas in waiting.items():
        item = shipped.get(move.moved.get(old, old))
        if item and text_of(item.file) is None:
            for delta in [delta for delta in deltas if delta.edits_content and not delta.replaces_whole]:
                what = (
                    "cannot edit this file, which is no longer UTF-8 text. "
                    f"Override the file, or pass --accept {shlex.quote(delta.id)} to let the edit go."
                )
                yield delta.finding(Code.CONFLICT, item.path, what)


def _sentences_in_other_files(
    move: Move, merge: PortMerge, shipped: Mapping[str, Shipped], accept: Collection[str]
) -> Iterator[Finding]:
    """Yield a finding where a sentence that the port edits has left its file, and would ship unedited in another."""
    departed = [(file, sentence, at) for file in merge.files for sentence, at in _departed(file)]
    arrived = _arrived(move, shipped) if departed else {}
    for file, sentence, at in departed:
        waiting = [delta for delta in file.authors(at) if delta.id not in accept]
        ours, here = counted(file.texts.ours), move.sides.spec.mounted(file.file.path or "")
        for place, sentences in arrived.items() if waiting else ():
            found = [new for new in resembling(sentence, sentences, _NEARLY_THE_SAME) if new not in ours]
            if found and place != here:
                what = (
                    f"edits a sentence of {file.file.old_path} that {move.sides.whose} seems to have moved here. "
                    f"Make the edit here too, or pass --accept {waiting[0].id} to let the edit go."
                )
                yield replace(waiting[0].finding(Code.CONFLICT, place, what), detail=found[0])


def _departed(file: Merged) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each sentence that neither side has any more, and whose edit would go unasked, with its range in ours."""
    base, ours, theirs, hunks = file.texts
    kept = counted(ours) + counted(theirs)
    for hunk in [hunk for hunk in hunks if not hunk.conflict]:
        for _, in_base, in_ours in hunk.retired if file.file.path else [(None, hunk.base, hunk.ours)]:
            for sentence in counted(base[slice(*sentence_bounds(base, *in_base))]):
                if sentence not in kept and len(words(sentence)) >= _DISTINCT:
                    yield sentence, in_ours


def _arrived(move: Move, shipped: Mapping[str, Shipped]) -> dict[str, list[str]]:
    """Return the new sentences of each output file."""
    origins, found = {new: old for old, new in move.moved.items()}, {}
    for path, item in shipped.items():
        was = move.sides.shipped_before.get(origins.get(path, path))
        if not (was and was.file == item.file):
            found[item.path] = list(
                counted(text_of(item.file) or "") - counted(text_of(was.file if was else None) or "")
            )
    return found
