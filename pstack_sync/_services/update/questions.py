"""The findings that stop an update where the result is not certain, and the answers to propose."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pstack_sync._adapters.declarations.write import entry_of, topic_text
from pstack_sync._core import baselines, hidden_text
from pstack_sync._core.deltas.delta import HOST_WORDS, WHY, Delta
from pstack_sync._core.merge.moved import acting_on
from pstack_sync._core.merge.port import FileMerge, PortMerge
from pstack_sync._core.merge.sentences import count_sentences, resembling, words
from pstack_sync._core.plan import Plan
from pstack_sync._core.provenance import Rewrites, text_of
from pstack_sync._core.reconcile.draft import files_key
from pstack_sync._core.renames import displaced_texts
from pstack_sync._core.render import Rendered, Shipped, unmapped
from pstack_sync._services.plugins.layout import mounts_for_parts
from pstack_sync._services.scan import check_new_text
from pstack_sync._services.update.merged import MergedPort
from pstack_sync._services.update.move import PinMove
from pstack_sync._text.diff import marked_words, sentence_bounds
from pstack_sync._text.structure import faults
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.files import File, Overlay
from pstack_sync._values.findings import Code, Finding, plural
from pstack_sync._values.globs import escape
from pstack_sync._values.memo import Memo

_NEARLY_THE_SAME = 0.7
_DISTINCT = 4  # words. A shorter sentence may stand in any file.

_Waiting = Mapping[str, Sequence[Delta]]
"""For each old file that has changed, the port's own deltas there that the maintainer has not accepted or edited."""


def follow_questions(
    move: PinMove, merge: PortMerge, done: MergedPort, accept: Collection[str], edited: Collection[str]
) -> Iterator[Finding]:
    """Yield the questions about edits that cannot simply follow.

    `edited` are the files that the maintainer has edited.
    """
    step, answered = merge.step, {*accept, *merge.step.fresh}
    waiting = {
        path: [delta for delta in acting_on(step.before, path, file) if not (delta.inherited or delta.id in answered)]
        for path, file in step.old.items()
        if step.new.get(path) != file
    }
    shipped = {path: item for path, item in done.port.rendered.by_upstream().items() if item.path not in edited}
    yield from _unclear_renames(move, waiting)
    yield from _texts_in_other_files(move, waiting, shipped)
    yield from _sentences_in_other_files(move, merge, shipped, accept)
    yield from _parts_of_excluded_skills(move, done.port.rendered, answered)
    yield from _ending_exclusions(move, waiting, done.rewrites)
    yield from (finding for finding in _edits_of_no_text(move, waiting, shipped) if finding.path not in done.conflicts)


def _unclear_renames(move: PinMove, waiting: _Waiting) -> Iterator[Finding]:
    """Yield a finding for each file that is gone, if its deltas would have to follow it to a file that is like it."""
    for old, candidates in move.maybe_moved.items():
        deltas = [
            delta
            for delta in waiting[old]
            if not all(map(delta.files.matches, candidates)) or (delta.purpose == "policy" and not delta.drops_files)
        ]
        if deltas:
            new, accepting = candidates[0], " ".join(f"--accept {shlex.quote(delta.id)}" for delta in deltas)
            message = (
                f"{move.whose.capitalize()} removed {old}, and added {' and '.join(candidates[:3])}. "
                f"If that is a rename, pass --rename {shlex.quote(f'{old}={new}')}, and the deltas follow. "
                f"If not, pass {accepting}."
            )
            was, now = (text_of(file) or "" for file in (move.old_files[old], move.new_files[new]))
            detail = "\n".join(marked_words(was, now, 5)) or None
            yield Finding(Code.CONFLICT, move.place_of(new), message, None, deltas[0].id, deltas[0].place, detail)


def _texts_in_other_files(move: PinMove, waiting: _Waiting, shipped: Mapping[str, Shipped]) -> Iterator[Finding]:
    """Yield a finding where the text of a file that the port excludes or edits would ship from another file."""
    sources = [path for path, deltas in waiting.items() if deltas and path not in move.moved]
    for old, new in displaced_texts(sources, move.old_files, move.new_files):
        delta = next((delta for delta in waiting[old] if not delta.files.matches(new)), None)
        if delta and new in shipped and new not in move.moved.values():
            what = (
                f"is for {old}, whose old text is now in {new}. "
                f"Give that file a delta too, or pass --accept {shlex.quote(delta.id)} to ship the file as it is."
            )
            yield delta.finding(Code.CONFLICT, shipped[new].path, what)


def _parts_of_excluded_skills(move: PinMove, rendered: Rendered, answered: Collection[str]) -> Iterator[Finding]:
    """Yield a finding where a new file would ship alone, in the folder of a skill that is excluded file by file."""
    shipped, origins = rendered.by_upstream(), move.origins
    known = [path for path in shipped if origins.get(path, path) in move.old_files]
    in_use = {folder for path in known for folder in paths.parents(path)}
    for path in sorted(shipped.keys() - known):
        skill = next((folder for folder in paths.parents(path) if f"{folder}/SKILL.md" in move.new_files), None)
        name = rendered.excluded.get(f"{skill}/SKILL.md")
        if skill and name and skill not in in_use and name not in answered:
            delta = next((delta for delta in move.spec.own() if delta.id == name), None)
            what = (
                f"excludes the skill {skill}, but not this new file of the skill. "
                f"Add {escape(skill)}/** to its files, or pass --accept {shlex.quote(name)} to ship the file."
            )
            yield from [delta.finding(Code.CONFLICT, shipped[path].path, what)] if delta else []


def _ending_exclusions(move: PinMove, waiting: _Waiting, rewrites: Rewrites) -> Iterable[Finding]:
    """Return a finding for each policy exclusion that the merge would take off a deleted file."""
    found: dict[str, Finding] = {}
    for old in [old for old in waiting if old not in move.moved and old not in move.maybe_moved]:
        for delta in [delta for delta in waiting[old] if delta.drops_files and delta.purpose == "policy"]:
            if not delta.owns_passage and not any(now.files.matches(old) for now in rewrites.get(delta.id, [delta])):
                what = (
                    f"is a policy, and {move.whose} deleted this file. "
                    f"Check that no new file takes its place, then pass --accept {shlex.quote(delta.id)}."
                )
                found.setdefault(delta.id, delta.finding(Code.CONFLICT, old, what))
    return found.values()


def _edits_of_no_text(move: PinMove, waiting: _Waiting, shipped: Mapping[str, Shipped]) -> Iterator[Finding]:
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
    move: PinMove, merge: PortMerge, shipped: Mapping[str, Shipped], accept: Collection[str]
) -> Iterator[Finding]:
    """Yield a finding where a sentence that the port edits has left its file, and would ship unedited in another."""
    departed = [(file, sentence, at) for file in merge.files for sentence, at in _departed(file)]
    arrived = _arrived(move, shipped) if departed else {}
    for file, sentence, at in departed:
        waiting = [delta for delta in file.authors(at) if delta.id not in accept]
        ours, here = count_sentences(file.texts.ours), move.spec.mounted(file.file.path or "")
        for place, sentences in arrived.items() if waiting else ():
            found = [new for new in resembling(sentence, sentences, _NEARLY_THE_SAME) if new not in ours]
            if found and place != here:
                what = (
                    f"edits a sentence of {file.file.old_path} that {move.whose} seems to have moved here. "
                    f"Make the edit here too, or pass --accept {waiting[0].id} to let the edit go."
                )
                yield replace(waiting[0].finding(Code.CONFLICT, place, what), detail=found[0])


def _departed(file: FileMerge) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each sentence that neither side has any more, and whose edit would go unasked, with its range in ours."""
    base, ours, theirs, hunks = file.texts
    kept = count_sentences(ours) + count_sentences(theirs)
    for change in [change for change in file.kept if change.owner]:
        for sentence in count_sentences(change.old) - count_sentences(change.new):
            if sentence not in kept and len(words(sentence)) >= _DISTINCT:
                yield sentence, change.ours
    for hunk in [hunk for hunk in hunks if not hunk.conflict]:
        for _, in_base, in_ours in hunk.retired if file.file.path else [(None, hunk.base, hunk.ours)]:
            for sentence in count_sentences(base[slice(*sentence_bounds(base, *in_base))]):
                if sentence not in kept and len(words(sentence)) >= _DISTINCT:
                    yield sentence, in_ours


def _arrived(move: PinMove, shipped: Mapping[str, Shipped]) -> dict[str, list[str]]:
    """Return the new sentences of each output file."""
    origins, found = move.origins, {}
    for path, item in shipped.items():
        was = move.shipped_before.get(origins.get(path, path))
        if not (was and was.file == item.file):
            found[item.path] = list(
                count_sentences(text_of(item.file) or "") - count_sentences(text_of(was.file if was else None) or "")
            )
    return found


def new_faults(
    merge: PortMerge, draft: MergedPort, done: MergedPort, accept: Collection[str]
) -> tuple[list[Finding], list[Finding]]:
    """Return findings where the deltas break a file, and notices where a person's resolution does."""
    findings, notices, shipped = [], [], done.port.rendered.by_upstream()
    for file in [file.file for file in merge.translated]:
        item = shipped.get(file.path or "")
        deltas = [delta for delta in done.port.spec.own() if item and delta.id in item.deltas()]
        if not (item and deltas) or item.path in done.conflicts:
            continue
        if broken := faults(item.path, text_of(item.file) or ""):
            ours = file.stages[-1].after if file.stages else file.old
            broken -= faults(item.path, file.new) | faults(item.path, ours if file.old_path else file.new)
        for fault in list(broken)[:1]:
            if item.path in draft.conflicts:
                notices.append(Finding(Code.CONFLICT, item.path, f"As you have resolved it, this file {fault}."))
            elif item.path not in accept:
                message = (
                    f"With {', '.join(delta.id for delta in deltas)} applied to the new text, this file {fault}. "
                    f"Correct the file or the delta; if the file is right, pass --accept {shlex.quote(item.path)}."
                )
                findings.append(Finding(Code.CONFLICT, item.path, message, delta=deltas[0].id))
    return findings, notices


def new_piisms(move: PinMove, planned: Plan, memo: Memo) -> tuple[list[Finding], list[Finding]]:
    """Return the findings and the notices that the scan has only for the new text."""
    shipped = {paths.join(move.spec.output, path): item.file for path, item in move.before.files.items()}
    before = Overlay(move.disk, {path: file for path, file in shipped.items() if move.disk.read(path) is None})
    after = Overlay(move.disk, {change.path: change.new for change in planned.changes})
    places = {
        item.path: move.spec.mounted(move.moved[old]) for old, item in move.shipped_before.items() if old in move.moved
    }
    found = check_new_text(before, after, places, memo)
    return list(found.findings), list(found.notices)


def unless_only_moved(findings: Sequence[Finding], move: PinMove, rendered: Rendered) -> list[Finding]:
    """Drop the findings about baselines whose text was accepted under the file's old name."""
    accepted, origins = baselines.parse(move.disk.read(paths.ACCEPTED)), move.origins
    hidden = baselines.hidden(rendered)
    seen = {(entry.delta, entry.path) for entry in hidden if (origins.get(entry.upstream), entry.hash) in accepted}
    return [
        finding
        for finding in findings
        if finding.code is not Code.STALE_BASELINE or (finding.delta, finding.path) not in seen
    ]


def unmapped_by_folder(findings: Sequence[Finding], move: PinMove) -> list[Finding]:
    """Join the `unmapped` findings of each folder: the highest folder with no mounted file, or else the file's own."""
    mounted = {folder for path in move.new_files if move.spec.mounted(path) for folder in paths.parents(path)}
    folders: dict[str, list[str]] = {}
    for path in [path for finding in findings for path in finding.files]:
        free = [folder for folder in paths.parents(path) if folder not in mounted]
        folders.setdefault(free[-1] if free else path.rpartition("/")[0] or path, []).append(path)
    others = [finding for finding in findings if finding.code is not Code.UNMAPPED]
    return [*others, *[_unmapped_folder(folder, files) for folder, files in folders.items()]]


def _unmapped_folder(folder: str, files: Sequence[str]) -> Finding:
    if len(files) == 1:
        return unmapped(files[0])
    message = f"{len(files):,} upstream files here have no place. Mount them in deltas/port.yaml or exclude them."
    return Finding(Code.UNMAPPED, folder, message, detail="\n".join(files), files=tuple(files))


def changed_counts(move: PinMove) -> Iterator[Finding]:
    """Yield a notice for each named delta with no count whose anchor now matches more or less often."""
    for delta in [delta for delta in move.spec.own() if delta.anchored and not delta.count]:
        before, after = move.before.matches.get(delta.id, {}), move.after.matches[delta.id]
        for path in delta.files.named():
            if path in before and path in after and before[path] != after[path]:
                what = f"had {plural(before[path], 'hit')} here, and the new text has {after[path]}."
                yield delta.finding(Code.COUNT, move.spec.mounted(path), what)


def fix_for_delta(delta: Delta, rewritten: Sequence[Delta]) -> str:
    """Propose the deltas that a merge would put in the place of a delta."""
    if not rewritten:
        return f"# Delete {delta.id} at {delta.place}, unless upstream's new text needs a rule in its place."
    return f"# In place of {delta.id} at {delta.place}:\n{_listed([entry_of(delta) for delta in rewritten])}"


def fix_for_unmapped(move: PinMove, finding: Finding, mount: bool = False) -> str:
    """Propose mounts for the files of an `unmapped` finding. Without `mount`, propose to exclude new files."""
    files, origins = finding.files, move.origins
    top = next(
        top for top in (files[0], *paths.parents(files[0]), "") if all(paths.within(path, top) for path in files)
    )
    whole = not any(paths.within(path, top) and move.spec.mounted(path) for path in move.new_files)
    places = {path: item.path for path in files if (item := move.shipped_before.get(origins.get(path, "")))}
    if not places and not mount:
        return _to_exclude(top, f"{escape(top)}/**" if whole and len(files) > 1 else files_key(files))
    mounts = (
        (not places and mounts_for_parts(move.spec, move.new.files, files, move.after.files))
        or (whole and _folder_mount(move, top, places))
        or {path: places.get(path) or _place_for(move, path) for path in files}
    )
    return mounts_to_paste(mounts, "to keep its place" if places else "unless you exclude it")


def _folder_mount(move: PinMove, top: str, places: Mapping[str, str]) -> dict[str, str]:
    """Return one mount for a folder that moved whole, so that new files follow the folder. Empty if none fits."""
    homes = {place.removesuffix(paths.below(path, top)).rstrip("/") for path, place in places.items()}
    home = homes.pop() if homes else _place_for(move, top)
    fits = all(paths.join(home, paths.below(path, top)) == place for path, place in places.items())
    return {top: home or "."} if fits else {}


def _place_for(move: PinMove, source: str) -> str:
    """Return where a folder of the same name is mounted, or else a place beside the neighbours."""
    folder, _, name = source.rpartition("/")
    mounts = [(*source.rpartition("/"), target) for source, target in move.spec.mounts.items()]
    if any(paths.within(path, source) and path != source for path in move.new_files):
        for target in [target for _, _, other, target in mounts if other == name]:
            return target
    beside = next((target.rpartition("/")[0] for parent, _, _, target in mounts if parent == folder), "")
    return paths.join(beside, name)


def mounts_to_paste(mounts: Mapping[str, str], why: str) -> str:
    lines = "".join(f"\n  {line}" for line in to_yaml(mounts).splitlines())
    return f"# Under mount: in deltas/port.yaml, {why}:{lines}"


def _to_exclude(name: str, files: str | list[str]) -> str:
    entry = {"id": f"without {name}", "kind": "exclude", "files": files, "reason": WHY}
    return f"# Mount it in deltas/port.yaml, or add under deltas:\n{_listed([entry])}"


def fix_for_piism(upstream: str, text: str, rule: str) -> str:
    is_hidden = rule == hidden_text.RULE
    name, words = (File(text.encode()).sha256[:7], "") if is_hidden else (text, HOST_WORDS)
    keys = {"kind": "replace", "files": escape(upstream), "find": text, "with": words, "reason": WHY}
    entry = {"id": " ".join(f"{rule} {name} in {upstream}".split())} | keys
    return f"# Add under deltas:, or allow it if it is right as it stands:\n{_listed([entry])}"


def _listed(entries: list[dict[str, Any]]) -> str:
    return topic_text(entries).partition("\n")[2].rstrip("\n")
