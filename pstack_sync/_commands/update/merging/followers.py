"""The questions about edits whose file or sentence may have moved elsewhere. A merge never guesses the answer."""

import shlex
from collections.abc import Collection, Iterator
from dataclasses import replace

from pstack_sync._commands.update.target import Move
from pstack_sync._core.merge.merged import Merged
from pstack_sync._core.merge.port import PortMerge
from pstack_sync._core.merge.revise import acting_on
from pstack_sync._core.merge.sentences import counted, resembling, words
from pstack_sync._core.merge.stages import text_of
from pstack_sync._core.render import Rendered
from pstack_sync._text.rewording import sentence_bounds
from pstack_sync._text.word_diff import word_diff
from pstack_sync._values.findings import Code, Finding

_NEARLY_THE_SAME = 0.7
_DISTINCT = 4  # words. A shorter sentence may stand in any file.


def unclear_renames(move: Move, merge: PortMerge, accept: Collection[str]) -> Iterator[Finding]:
    """Yield a finding for each file that is gone, if its deltas would have to follow it to a file that is like it."""
    sides, answered = move.sides, {*accept, *merge.step.fresh}
    for old, candidates in move.maybe_moved.items():
        waiting = [
            delta
            for delta in acting_on(merge.step.before, old, sides.old_files[old])
            if not (delta.inherited or delta.id in answered)
            and (not all(map(delta.files.matches, candidates)) or (delta.purpose == "policy" and not delta.drops_files))
        ]
        if waiting:
            new, accepting = candidates[0], " ".join(f"--accept {shlex.quote(delta.id)}" for delta in waiting)
            message = (
                f"{sides.whose.capitalize()} removed {old}, and added {' and '.join(candidates[:3])}. "
                f"If that is a rename, pass --rename {shlex.quote(f'{old}={new}')}, and the deltas follow. "
                f"If not, pass {accepting}."
            )
            was, now = (text_of(file) or "" for file in (sides.old_files[old], sides.new_files[new]))
            finding = waiting[0].finding(Code.CONFLICT, move.place_of(new), "")
            yield replace(finding, message=message, detail="\n".join(word_diff(was, now, 5)) or None)


def sentences_in_other_files(
    move: Move, merge: PortMerge, rendered: Rendered, accept: Collection[str], edited: Collection[str]
) -> Iterator[Finding]:
    """Yield a finding where a sentence that the port edits has left its file, and would ship unedited in another."""
    departed = [(file, sentence, at) for file in merge.files for sentence, at in _departed(file)]
    arrived = _arrived(move, rendered, edited) if departed else {}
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


def _arrived(move: Move, rendered: Rendered, edited: Collection[str]) -> dict[str, list[str]]:
    """Return the new sentences of each output file that the maintainer has not edited in this merge."""
    origins, found = {new: old for old, new in move.moved.items()}, {}
    for path, item in rendered.by_upstream().items():
        was = move.sides.shipped_before.get(origins.get(path, path))
        if item.path not in edited and not (was and was.file == item.file):
            found[item.path] = list(
                counted(text_of(item.file) or "") - counted(text_of(was.file if was else None) or "")
            )
    return found
