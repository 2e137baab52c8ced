"""What an update decided without asking, and what rules did to the new text, shown with the words."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from pstack_sync._adapters.declarations.hosts import host_of
from pstack_sync._adapters.declarations.write import entry_of
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.host import Allowance, Host
from pstack_sync._core.merge.hits import Hit
from pstack_sync._core.merge.hunks import Outcome, Range
from pstack_sync._core.merge.port import FileMerge, PortMerge
from pstack_sync._core.merge.sentences import words
from pstack_sync._core.provenance import Rewrites, text_of, translated
from pstack_sync._core.render import Rendered
from pstack_sync._core.verify import kept_by_hand
from pstack_sync._services.plugins.prefix import without_the_prefix
from pstack_sync._services.references import contents_of, dead_references
from pstack_sync._services.update.merged import place_of
from pstack_sync._services.update.move import ChangedWords, FileChange, PinMove
from pstack_sync._services.update.vocabulary import new_vocabulary
from pstack_sync._text.diff import blocks, follow, marked_words, sentences, word_diff
from pstack_sync._text.edits import Edit, excerpt, line_at, line_bounds, splice, where_they_differ
from pstack_sync._text.markdown import is_markdown
from pstack_sync._text.yaml_writer import bare
from pstack_sync._values import paths
from pstack_sync._values.files import File, Tree, Writes
from pstack_sync._values.findings import Code, FileClass, Finding, plural
from pstack_sync._values.paths import ADDED

_COMPARED_BYTES = 8_000_000


def update_notices(move: PinMove, rendered: Rendered, files: Sequence[FileChange]) -> Iterator[Finding]:
    """Yield the notices that any update has. `rendered` is what the port would ship."""
    move = replace(move, after=rendered)
    yield from move.notices
    yield from broken_references(move)
    yield from new_vocabulary(move)
    yield from without_the_prefix(move.spec, move.shipped_before, move.shipped_after)
    for file in files:
        if file.file_class is FileClass.EXCLUDED:
            whose = "The base" if file.upstream.startswith(ADDED) else "Upstream"
            message = f"{whose} {file.action} this file, which the port excludes."
            versions = move.old_files.get(file.moved_from or file.upstream), move.new_files.get(file.upstream)
            words = [line for changed in _words({file.upstream: versions}) for line in changed.lines if versions[1]]
            yield Finding(Code.EXCLUDED_CHANGED, file.upstream, message, detail="\n".join(words) or None)
    if not move.old_is_known:
        message = f"The old pin {move.old_rev[:7]} is neither in vendor/ nor upstream, so every file counts as added."
        yield Finding(Code.UNCHECKED, None, message)


def changed_words(move: PinMove, rendered: Rendered) -> list[ChangedWords]:
    origins = move.origins
    pairs: dict[str, tuple[File | None, File | None]] = {
        item.path: (move.port_file(path), None)
        for path, item in move.shipped_before.items()
        if move.moved.get(path, path) not in move.new_files
    }
    for path, item in rendered.by_upstream().items():
        pairs[item.path] = (move.port_file(origins.get(path, path)), item.file)
    return list(_words(pairs))


def _words(pairs: Mapping[str, tuple[File | None, File | None]]) -> Iterator[ChangedWords]:
    budget = _COMPARED_BYTES
    for path, (old, new) in sorted(pairs.items()):
        if (old and old.data) != (new and new.data):
            before, after = (file.text() if file else "" for file in (old, new))
            budget -= len(before or "") + len(after or "")
            if before is None or after is None or budget < 0:
                yield ChangedWords(path, ["(not text)" if None in (before, after) else "(too much text to compare)"])
            else:
                yield ChangedWords(path, marked_words(before, after) or ["(no word changes)"])


_WHY = {Outcome.MADE: "has made this edit itself", Outcome.DELETED: "deleted the passage that it edited"}


def decisions(move: PinMove, merge: PortMerge, rewrites: Rewrites, asked: Sequence[Finding]) -> Iterator[Finding]:
    """Yield what the merge decided. Nothing is decided yet about a file or a delta that is `asked` about."""
    told = set()
    waiting = {finding.path for finding in asked}
    for file in merge.files:
        for finding in _lost_edits(file, move):
            told.add((finding.delta, file.file.old_path))
            yield finding
    undecided = {old for old in move.old_files if old in waiting}
    undecided |= {old for old, candidates in move.maybe_moved.items() if move.place_of(candidates[0]) in waiting}
    undecided |= {file.file.old_path or "" for file in merge.files if place_of(file, move) in waiting}
    for delta in move.spec.own():
        told |= {(delta.id, path) for path in undecided}
        yield from _retired(delta, rewrites.get(delta.id, [delta]), move, told)
    yield from _moves(move, merge)
    for file in merge.files:
        if file.file.path and file.texts.base != file.texts.theirs and place_of(file, move) not in waiting:
            yield _merged(file, move, rewrites)


def _moves(move: PinMove, merge: PortMerge) -> Iterator[Finding]:
    for old, new in move.renames.items() if move.renames_settings else ():
        yield Finding(Code.MOVED, new, f"Upstream renamed {old} to {new}. deltas/port.yaml and the deltas follow.")
    for old, new in move.moved.items():
        deltas = [delta for delta in merge.step.after.own() if old in move.before.matches.get(delta.id, ())]
        followers = ", ".join(delta.id for delta in deltas if delta.files.matches(new))
        if place := move.spec.mounted(new):
            message = f"{move.whose.capitalize()} moved {old} to {new}."
            yield Finding(Code.MOVED, place, f"{message} These deltas follow: {followers}." if followers else message)


def kept_changes(move: PinMove, merge: PortMerge) -> Iterator[Finding]:
    """Yield a notice, with all the changed sentences, for each change of upstream's that is kept out unasked."""
    whose = move.whose
    for file in merge.files:
        by_cause: dict[tuple[Delta | None, str], list[str]] = {}
        for change in sorted(file.kept, key=lambda change: change.base):
            by_cause.setdefault((change.owner, change.rule), []).extend(changed_sentences(change.old, change.new))
        for (owner, rule), lines in by_cause.items():
            why = (
                f"{owner.id} has on_change: keep"
                if owner
                else f"{whose} only changed one match of {rule} into another, in words that the port does not ship"
            )
            place, name = place_of(file, move), owner.id if owner else None
            yield Finding(Code.KEPT, place, f"The port's text stays: {why}.", delta=name, detail="\n".join(lines))
    deleted = list(merge.owned_files())
    for delta, old in dict.fromkeys([*deleted, *merge.unmerged]):
        if delta.owns_passage:
            what = "deleted this file" if (delta, old) in deleted else "changed this file, which is not text"
            message = f"The port's file stays: {whose} {what}, and {delta.id} has on_change: keep."
            yield Finding(Code.KEPT, move.shipped_before[old].path, message, delta=delta.id)


def changed_sentences(old: str, new: str) -> list[str]:
    """Return the sentences that differ, whole, each after `-` or `+`."""
    before, after = ([text[start:end] for start, end in sentences(text, 0, len(text))] for text in (old, new))
    return [
        f"{sign} {sentence}"
        for i, i_end, j, j_end in blocks(before, after)
        for sign, changed in (("-", before[i:i_end]), ("+", after[j:j_end]))
        for sentence in changed
    ] or ["(only spaces changed)"]


def _lost_edits(file: FileMerge, move: PinMove) -> Iterator[Finding]:
    base, ours, _, hunks = file.texts
    for outcome, (start, end), in_ours in [edit for hunk in hunks for edit in hunk.retired]:
        detail = "\n".join(marked_words(base, splice(base, [Edit(start, end, ours[slice(*in_ours)])]), 5))
        for delta in file.authors(in_ours):
            message = f"An edit of {delta.id} is retired: {move.whose} {_WHY[outcome]}."
            yield Finding(Code.RETIRED, place_of(file, move), message, delta=delta.id, detail=detail)


def _retired(
    delta: Delta, now: Sequence[Delta], move: PinMove, told: set[tuple[str | None, str | None]]
) -> Iterator[Finding]:
    had = move.before.matches.get(delta.id, {})
    lost = [path for path in had if not any(delta.files.matches(move.moved.get(path, path)) for delta in now)]
    if untold := [path for path in lost if (delta.id, path) not in told] if not delta.adds_files else []:
        gone = all(move.moved.get(path, path) not in move.new_files for path in untold)
        why = f"{move.whose} deleted what it was for" if gone else "it has nothing left to change"
        message = f"{delta.id} is retired{f' for {untold[0]}' if now else ''}: {why}."
        place = move.spec.mounted(untold[0]) if not delta.drops_files else None
        yield Finding(Code.RETIRED, place or untold[0], message, delta=delta.id, detail=_keys(delta))


def retired_allowance(allowance: Allowance) -> Finding:
    message = f"The allowance at {allowance.place} is retired: the text that it allowed is gone."
    return Finding(
        Code.RETIRED, next(iter(allowance.files.named()), None), message, detail=f"{allowance.text}\n{allowance.reason}"
    )


def _merged(file: FileMerge, move: PinMove, rewrites: Rewrites) -> Finding:
    path = file.file.path or ""
    refitted = [
        name
        for name, was in file.file.intents.items()
        if any(
            _keys(delta) != _keys(was.delta) or delta.copied != was.delta.copied
            for delta in rewrites[name]
            if delta.files.matches(path)
        )
    ]
    message = f"{move.whose.capitalize()}'s changes are merged with the port's edits."
    if refitted:
        message += f" Rewritten: {', '.join(refitted)}."
    detail = "\n".join(marked_words(file.texts.base, file.texts.theirs, 10))
    return Finding(
        Code.MERGED, move.spec.mounted(path) or path, message, delta=next(iter(refitted), None), detail=detail
    )


def _keys(delta: Delta) -> str:
    shown = {key: value for key, value in entry_of(delta).items() if key not in ("id", "kind", "files", "reason")}
    return (
        "\n".join(f"{key}: {excerpt(text := bare(value), 0, len(text))}" for key, value in shown.items())
        or delta.reason
    )


T = TypeVar("T")

_LONGEST, _CONTEXT, _MOST_SHOWN = 4_000, 2_000, 200


def new_hit_findings(
    move: PinMove, merge: PortMerge, accept: Collection[str], edited: Writes
) -> tuple[list[Finding], list[Finding]]:
    """Return one finding for each rule that a person must confirm, and notices for the other rules."""
    hits: dict[Delta, dict[str, list[Hit]]] = {}
    files: dict[str, FileMerge] = {}
    for file in merge.translated:
        place = move.spec.mounted(file.file.path or "")
        for hit in file.new_hits:
            if place and not _is_undone(file, hit, place, edited):
                hits.setdefault(move.spec.delta(hit.delta), {}).setdefault(place, []).append(hit)
                files[place] = file
    findings, notices = [], []
    for rule, by_file in hits.items():
        shown = {place: _listed(partial(_new_hit, files[place]), found) for place, found in by_file.items()}
        is_miscounted = rule.count not in (None, sum(move.after.matches[rule.id].values()))
        if rule.id not in accept and (is_miscounted or not rule.is_reviewed):
            findings.append(_question(rule, shown, sum(map(len, by_file.values())), move.whose))
            continue
        for place, found in by_file.items():
            message = f"{rule.id} changes {move.whose}'s new text in {plural(len(found), 'place')}."
            notices.append(Finding(Code.NEW_HIT, place, message, delta=rule.id, detail=shown[place]))
    return findings, notices


def _is_undone(file: FileMerge, hit: Hit, place: str, edited: Writes) -> bool:
    """Tell whether the maintainer has rewritten that sentence in the open merge."""
    sentence = file.new.sentence(hit)
    is_gone = place in edited and sentence not in (text_of(edited[place]) or "")
    return is_gone and (not file.needs_merging or sentence in file.texts.text())


def _question(rule: Delta, by_file: Mapping[str, str], count: int, whose: str) -> Finding:
    why, or_else = ("has a count", "correct the count") if rule.is_reviewed else ("is not reviewed", "review the rule")
    what = (
        f"{why}, and changes {whose}'s new text in {plural(count, 'place')}. "
        f"If these are right, {or_else} or pass --accept {rule.id}. If not, narrow the rule."
    )
    detail = "\n".join(f"{place}:\n{lines}" for place, lines in by_file.items())
    return replace(rule.finding(Code.NEW_HIT, next(iter(by_file)), what), detail=detail)


def _listed(show: Callable[[T], str], places: Sequence[T]) -> str:
    more = [f"… and {len(places) - _MOST_SHOWN:,} more"] if len(places) > _MOST_SHOWN else []
    return "\n".join([*dict.fromkeys(map(show, places[:_MOST_SHOWN])), *more])


def _new_hit(file: FileMerge, hit: Hit) -> str:
    return _before_and_after(_lines(file.new.original, *hit.before), _lines(file.new.text, *hit.after))


def _lines(text: str, start: int, end: int) -> str:
    """Return the whole lines that hold a range. An empty range between two lines is in neither."""
    is_between = start == end and text[start - 1 : start] in ("", "\n")
    low, high = line_bounds(text, start, end)
    return "" if is_between else text[max(low, start - _CONTEXT) : min(high, end + _CONTEXT)]


def _before_and_after(before: str, after: str) -> str:
    sides = zip("-+", where_they_differ((before, after), _LONGEST), strict=True)
    return "\n".join(f"{sign} {line}" for sign, text in sides for line in text.strip("\n").splitlines())


def lost_hit_notices(move: PinMove, merge: PortMerge) -> Iterator[Finding]:
    """Yield a notice for each rule that misses a sentence since upstream reworded it. For a policy it is a conflict."""
    for file in [file for file in merge.translated if file.file.path and file.lost_hits]:
        by_rule: dict[str, list[Hit]] = {}
        for hit in [hit for hit in file.lost_hits if file.rule(hit).purpose != "policy"]:
            by_rule.setdefault(hit.delta, []).append(hit)
        show = partial(_lost_hit, file, word_diff(file.old.text, file.new.text))
        for name, hits in by_rule.items():
            message = f"{name} loses {plural(len(hits), 'hit')}: {move.whose} reworded or deleted that text."
            place = move.spec.mounted(file.file.path or "")
            yield Finding(Code.RETIRED, place, message, delta=name, detail=_listed(show, hits))


def _lost_hit(file: FileMerge, changes: Sequence[Edit], hit: Hit) -> str:
    was = _lines(file.old.text, *hit.after) or _lines(file.old.original, *hit.before)
    return _before_and_after(was, _lines(file.new.text, *follow(changes, *hit.after)))


def swallowed_words(
    move: PinMove, merge: PortMerge, rendered: Rendered, waiting: Collection[str | None]
) -> Iterator[Finding]:
    """Yield a notice for each file, but those `waiting`, in which named deltas keep new words of upstream's out."""
    shipped, fixed = rendered.by_upstream(), {delta.id for delta in merge.step.after.deltas if delta.is_fixed}
    for file in merge.translated:
        item = shipped.get(file.file.path or "")
        if not item or item.path in waiting or fixed.issuperset(item.deltas()):
            continue
        # A delta that was written for the new text is part of `file.new.text`, so this starts from the rules alone.
        rules = [delta for delta in file.file.chain if delta.is_fixed]
        old, new, ships = translated(file.file.old, rules), translated(file.file.new, rules), text_of(item.file) or ""
        edits = word_diff(new, ships)
        to_new = word_diff(file.new.text, new) if file.kept else []
        told = [follow(to_new, *change.theirs) for change in file.kept]
        if lost := _of_new_words(edits, old, new, told):
            message = f"The port's edits keep new words of {move.whose}'s out."
            line, detail = (
                line_at(ships, follow(edits, *lost[0][:2])[0]),
                _listed(partial(_edit, new, ships, edits), lost),
            )
            yield Finding(Code.NEW_HIT, item.path, message, line, detail=detail)


def _of_new_words(edits: Sequence[Edit], old: str, new: str, told: Sequence[Range]) -> list[Edit]:
    """Return the edits of the new text that take away a new word, unless a `kept` notice has `told` of that word."""
    added = [
        edit
        for edit in word_diff(new, old)
        if words(new[edit.start : edit.end]) and not any(start <= edit.start and edit.end <= end for start, end in told)
    ]
    ends = [edit.end for edit in added]
    nearest = ((edit, bisect_right(ends, edit.start)) for edit in edits if edit.start < edit.end)
    return [edit for edit, index in nearest if index < len(added) and added[index].start < edit.end]


def _edit(text: str, edited: str, edits: Sequence[Edit], edit: Edit) -> str:
    return _before_and_after(_lines(text, edit.start, edit.end), _lines(edited, *follow(edits, edit.start, edit.end)))


def broken_references(move: PinMove) -> list[Finding]:
    spec = move.spec
    # The old side is rendered without templates.
    own = {path: item.file for path, item in move.after.files.items() if not item.upstream}
    own |= {path: move.disk.read(paths.join(spec.output, path)) or File(b"") for path in kept_by_hand(spec, move.disk)}

    def files(rendered: Rendered) -> Tree:
        return own | {path: item.file for path, item in rendered.files.items() if item.upstream}

    before, after = files(move.before), files(move.after)
    changed = {path for path in after if before.get(path) != after[path]}
    names_may_go = before.keys() - after.keys() or any(
        path.endswith("SKILL.md") or "agents/" in path for path in changed
    )
    found = _reference_faults(after, after.keys() if names_may_go else changed, host_of(spec))
    origins = {spec.mounted(new): spec.mounted(old) for old, new in move.moved.items()}
    known = _reference_faults(
        before, {origins.get(finding.path) or finding.path or "" for finding in found}, host_of(spec)
    )
    had = {(finding.path, finding.text) for finding in known}
    return [finding for finding in found if (origins.get(finding.path) or finding.path, finding.text) not in had]


def _reference_faults(files: Tree, within: Collection[str], host: Host) -> list[Finding]:
    contents = contents_of(files, host) if within else None
    return [
        Finding(Code.REFERENCE, path, dead.message, dead.reference.line, text=dead.reference.name)
        for path in sorted(filter(is_markdown, within))
        if contents and path in contents.package.files
        for dead in dead_references(contents, path, True, None)
    ]
