"""`--against`: the port as another commit has it, and everything that has changed since."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from deepdiff import DeepDiff

from pstack_sync._adapters.declarations.layer import PORT_FILES, load_own
from pstack_sync._adapters.declarations.load import load_spec
from pstack_sync._adapters.git.objects import commit_of, file_at, files_at, merge_base
from pstack_sync._adapters.workspace.folder import Folder
from pstack_sync._core.deltas.delta import Delta
from pstack_sync._core.lock import DamagedError, dump_lock, load_record
from pstack_sync._core.proof import Snapshot, Source, read_source
from pstack_sync._core.render import Shipped, render
from pstack_sync._core.spec import Spec
from pstack_sync._core.verify import Verdict, kept_by_hand
from pstack_sync._services.mirrors import Mirrors
from pstack_sync._services.powers import PowerChange, power_changes
from pstack_sync._services.report.causes import ChangedFile, PortVersion, by_the_base, changed_files
from pstack_sync._services.report.changes import Cause, Diff, WordChange, compared, hand_kept
from pstack_sync._services.report.model import Since
from pstack_sync._text.diff import blocks
from pstack_sync._text.edits import view
from pstack_sync._text.yaml_writer import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError, PortError, UpstreamError
from pstack_sync._values.files import File, Overlay
from pstack_sync._values.findings import FileClass, Place
from pstack_sync._values.memo import Memo
from pstack_sync._values.urls import redact

Keys = Mapping[str, Any]
_Entries = dict[str, tuple[Keys, Place]]
_SETTINGS = Place(paths.PORT_FILE)


class Redeclared(NamedTuple):
    topic: str
    name: str
    before: Keys | None
    after: Keys | None
    place: Place
    """For a removed entry, this is the place in the earlier commit."""
    weakens: bool = False
    """Whether the checks may now pass what they did not."""
    remarks: tuple[str, ...] = ()
    delta: str | None = None

    @property
    def action(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "edited"

    @property
    def texts(self) -> tuple[str, str]:
        """Before and after, as YAML. Empty where it is not declared."""
        return to_yaml(self.before) if self.before else "", to_yaml(self.after) if self.after else ""

    @property
    def diff(self) -> Diff:
        old, new = (File(text.encode()) if text else None for text in self.texts)
        return compared(f"{self.topic} {self.name}", old, new, deltas=(self.delta,) if self.delta else (), flags=False)

    def as_json(self) -> dict[str, object]:
        named = {"topic": self.topic, "name": self.name, "action": self.action, "declared": str(self.place)}
        return named | {"before": self.before, "after": self.after, "weakens": self.weakens, "remarks": self.remarks}


def _differing(topic: str, old: _Entries, new: _Entries, weakens: Callable[[Keys, Keys], Any]) -> Iterator[Redeclared]:
    for name in {**new, **old}:
        before, after = (side[name][0] if name in side else None for side in (old, new))
        if before != after:
            place = (new.get(name) or old[name])[1]
            yield Redeclared(topic, name, before, after, place, bool(weakens(before or {}, after or {})))


def _given(**keys: Any) -> Keys:
    return {key: list(value) if isinstance(value, tuple) else value for key, value in keys.items() if value}


def _acts_anew(before: Keys, after: Keys) -> bool:
    """Tell whether an entry exists, and differs in more than its reason."""
    return bool(after) and any(before.get(key) != after.get(key) for key in {*before, *after} - {"reason", "purpose"})


def _allowances(spec: Spec, repeated: Collection[str]) -> _Entries:
    """Name the allowances, which have no ids: by their text, and by their files too where the text is `repeated`."""
    found: _Entries = {}
    for allowance in spec.allow:
        name = (
            f"{allowance.text} in {', '.join(allowance.files.patterns)}"
            if allowance.text in repeated
            else allowance.text
        )
        while name in found:
            name += ", again"
        found[name] = (
            _given(files=allowance.files.patterns, text=allowance.text, rule=allowance.rule, reason=allowance.reason),
            allowance.place,
        )
    return found


def _forbidden(spec: Spec) -> _Entries:
    return {
        rule.id: (_given(regex=rule.pattern.source, hint=rule.hint, example=rule.example), rule.place)
        for rule in spec.forbid
    }


def _capabilities(spec: Spec) -> _Entries:
    return {
        capability.id: (_given(**capability._asdict() | {"id": None, "place": None}), capability.place)
        for capability in spec.capabilities
    }


def _host_file(spec: Spec) -> _Entries:
    file = spec.own_host and spec.own_host.file
    return {spec.host: ({"text": view(file.data.decode(errors="replace"))}, Place(spec.host))} if file else {}


def _settings(spec: Spec) -> _Entries:
    every = _given(
        host=spec.host,
        ignore=spec.ignore.patterns,
        url=redact(spec.upstream.url),
        paths=spec.upstream.paths,
        output=spec.output or ".",
        track=spec.upstream.track,
        mount=dict(spec.mounts),
        tested_with=dict(spec.tested_with),
        format=spec.top.format,
        extends=spec.extends and redact(spec.followed.url),
        drop=spec.top.drop,
        sources={
            pin.name: _given(url=redact(pin.url), rev=pin.rev, paths=pin.paths, track=pin.track)
            for pin in spec.sources
            if pin.name
        },
    )
    return {name: ({name: value}, _SETTINGS) for name, value in every.items()}


def _setting_weakens(before: Keys, after: Keys) -> bool:
    old, new = (set(side.get("ignore", ())) for side in (before, after))
    ignores_more = any(glob.startswith("!") == (glob in old) for glob in old ^ new)
    vendors_less = any(
        not any(paths.within(folder, top) for top in after["paths"]) for folder in before.get("paths", ())
    )
    other_base = "extends" in before
    return ignores_more or vendors_less or other_base or before.get("host", "none") != "none"


def check_changes(old: Spec | None, new: Spec) -> Iterator[Redeclared]:
    uses = Counter(allowance.text for allowance in new.allow) | Counter(
        allowance.text for allowance in (old.allow if old else ())
    )
    repeated = {text for text, amount in uses.items() if amount > 1}
    topics: list[tuple[str, Callable[[Spec], _Entries], Callable[[Keys, Keys], Any]]] = [
        ("setting", _settings, _setting_weakens),
        ("host file", _host_file, lambda before, after: before and after),
        ("allowance", lambda spec: _allowances(spec, repeated), _acts_anew),
        ("forbid rule", _forbidden, lambda before, after: before and before["regex"] != after.get("regex")),
        (
            "capability",
            _capabilities,
            lambda before, after: {*after.get("provides", ())} - {*before.get("provides", ())},
        ),
    ]
    for topic, entries, weakens in topics:
        yield from _differing(topic, entries(old) if old else {}, entries(new), weakens)


def reordered(old: Spec, new: Spec) -> set[str]:
    """Return the fewest deltas whose moves explain the new order.

    Order matters, since each delta sees earlier results.
    """
    shared = {delta.id for delta in old.deltas} & {delta.id for delta in new.deltas}
    was, now = ([delta.id for delta in spec.deltas if delta.id in shared] for spec in (old, new))
    return {name for *_, start, end in blocks(was, now) for name in now[start:end]}


def _keys(delta: Delta) -> Keys:
    keys = {key: value for key, value in delta.declaration().items() if key not in ("id", "reason", "purpose")}
    if "files" in keys:
        keys["files"] = list(keys["files"])
    return keys | {"purpose": delta.purpose, "reason": delta.reason}


def delta_changes(old: Spec, new: Spec, left_out: Mapping[str, list[str]]) -> Iterator[Redeclared]:
    """Yield the changed deltas. `left_out` has the upstream files that each exclusion newly drops."""
    was, now = ({delta.id: delta for delta in spec.deltas} for spec in (old, new))
    moved = reordered(old, new)
    for name, delta in {**now, **was, **now}.items():
        before, after = (_keys(side[name]) if name in side else None for side in (was, now))
        remarks = []
        if before and after:
            sources = sorted({path for path, _ in was[name].copied.items() ^ delta.copied.items()})
            remarks += [f"Its source differs: {', '.join(sources)}."] if sources else []
            remarks += ["It has another place in the order of the deltas."] if name in moved else []
        remarks += [f"It newly leaves out: {', '.join(left_out[name])}."] if name in left_out else []
        if before != after or remarks:
            topic = "exclusion" if delta.drops_files else "hand-kept files" if delta.kept.patterns else "delta"
            weakens = topic != "delta" and (name in left_out or _acts_anew(before or {}, after or {}))
            yield Redeclared(topic, name, before, after, delta.place, weakens, tuple(remarks), name)


@dataclass(frozen=True)
class Earlier:
    folder: Folder
    commit: str
    memo: Memo

    def spec(self, mirrors: Mirrors) -> Spec | None:
        """Read the commit's declarations, or return None if the commit has no port."""
        declared = Overlay(None, files_at(self.folder.root, self.commit, lambda path: paths.within(path, paths.DELTAS)))
        if not declared.files.keys() & PORT_FILES:
            return None
        if extends := load_own(declared, self.memo).extends:
            vendored = Overlay(None, files_at(self.folder.root, self.commit, paths.in_base))
            mirrors.fetch_base(extends, self.folder, self.memo, vendored)
        return load_spec(declared, self.memo)

    def side(self, spec: Spec, today: PortVersion, mirrors: Mirrors) -> PortVersion:
        """Render the commit's port, since a port need not commit its output."""
        snapshot = self._snapshot(spec, today, mirrors)
        spec = spec.with_file_mounts(snapshot.files)
        rendered = render(spec, snapshot, self.memo)
        kept = self._output(spec, lambda path: path not in rendered.files and spec.keeps(path))
        by_hand, _ = hand_kept(kept, spec.output, kept_by_hand(spec, kept))
        return PortVersion(spec, snapshot, {**by_hand, **rendered.files}, rendered.excluded)

    def before_any_port(self, today: PortVersion) -> PortVersion:
        """Return what the commit holds where the output is now: nothing, or the files that `adopt` took over."""
        spec = today.spec
        held = self._output(spec, lambda path: spec.keeps(path) or spec.owns(path))
        found = [paths.below(at, spec.output) for at in held.walk(spec.output, spec.skips)]
        files, _ = hand_kept(held, spec.output, dict.fromkeys(found, ()))
        return PortVersion(spec.with_deltas(()), today.snapshot._replace(files={}), files, {})

    def _output(self, spec: Spec, wanted: Callable[[str], bool]) -> Overlay:
        def is_wanted(at: str) -> bool:
            return paths.within(at, spec.output) and not spec.skips(at) and wanted(paths.below(at, spec.output))

        return Overlay(None, files_at(self.folder.root, self.commit, is_wanted))

    def _snapshot(self, spec: Spec, today: PortVersion, mirrors: Mirrors) -> Snapshot:
        """Find the commit's snapshot. Upstream is asked last, so that most reports need no network."""
        now = {pin.name: pin for pin in today.spec.sources}
        return Snapshot.of({pin: self._part(pin, spec, now.get(pin.name), today, mirrors) for pin in spec.sources})

    def _part(self, pin: Source, spec: Spec, now: Source | None, today: PortVersion, mirrors: Mirrors) -> Snapshot:
        if now and (pin.rev, pin.paths) == (now.rev, now.paths):
            return today.snapshot.part(pin)
        vendored = files_at(self.folder.root, self.commit, lambda at: at.startswith(pin.copy.folder))
        if snapshot := read_source(pin, Overlay(None, vendored), self.memo)[0]:
            return snapshot
        if now and pin.url != now.url:
            with suppress(UpstreamError):
                return mirrors.open_source(now, today.spec, self.folder).snapshot(pin.rev, pin.paths)
        return mirrors.open_source(pin, spec, self.folder).snapshot(pin.rev, pin.paths)


@dataclass(frozen=True)
class Comparison:
    commit: str
    files: Sequence[ChangedFile]
    deltas: Sequence[Redeclared] | None
    checks: Sequence[Redeclared] | None
    """Both are None if the other commit's declarations cannot be read."""
    unknown: str | None = None
    """What could not be compared, and why. `files` is then only what the two locks say."""
    bases: tuple[str, str] | None = None
    """The base's old and new commit, if it moved."""
    powers: Sequence[PowerChange] | None = None
    """What changed in what the package can run. None if the earlier files are unknown."""

    @cached_property
    def changes(self) -> list[WordChange]:
        return [change for file in self.files for change in file.changes]

    @cached_property
    def causes(self) -> list[Cause]:
        found = {cause for file in self.files for cause in file.causes}
        return [cause for cause in Cause if cause in found]

    def as_json(self) -> dict[str, object]:
        deltas, checks = (
            rows if rows is None else [row.as_json() for row in rows] for rows in (self.deltas, self.checks)
        )
        files = [file.as_json() for file in self.files]
        base = dict(zip(("from", "to"), self.bases, strict=True)) if self.bases else None
        powers = None if self.powers is None else [change.as_json() for change in self.powers]
        listed = {"can_run": powers, "checks": checks, "delta_edits": deltas, "files": files}
        return {"commit": self.commit, "unknown": self.unknown, "base": base, **listed}


def compare(
    earlier: Earlier,
    today: PortVersion,
    mirrors: Mirrors,
    translations: Mapping[str, Diff],
    locked: Sequence[ChangedFile],
) -> Comparison:
    """Compare two versions of the port. `locked` stands in for the files if the earlier port cannot be rendered."""
    try:
        spec = earlier.spec(mirrors)
    except PortError as error:
        why = f"The changed words, deltas and checks are unknown, since {earlier.commit[:7]} has no valid port: {error}"
        return Comparison(earlier.commit, locked, None, None, why)
    old, unknown, powers = spec or today.spec.with_deltas(()), None, None
    left_out: dict[str, list[str]] = defaultdict(list)
    try:
        before = earlier.side(spec, today, mirrors) if spec else earlier.before_any_port(today)
    except PortError as error:
        files = locked
        unknown = f"The changed words are unknown, since the port at {old.upstream.rev[:7]} cannot be rendered: {error}"
    else:
        files = list(changed_files(before, today, _acting_otherwise(old, today.spec), translations))
        was, now = ({path: item.file for path, item in side.files.items()} for side in (before, today))
        powers = power_changes(was, now, {file.path: file.moved_from for file in files if file.moved_from})
        for path in sorted(today.excluded.keys() - before.excluded.keys()):
            left_out[today.excluded[path]].append(path)
    rows = [*check_changes(spec, today.spec), *delta_changes(old, today.spec, left_out)]
    checks = sorted((row for row in rows if row.topic != "delta"), key=lambda row: not row.weakens)
    bases = (old.followed.rev, today.spec.followed.rev)
    moved = bases if old.base and today.spec.base and bases[0] != bases[1] else None
    files = [by_the_base(file, old, today) for file in files] if moved else files
    return Comparison(
        earlier.commit, files, [row for row in rows if row.topic == "delta"], checks, unknown, moved, powers
    )


def _acting_otherwise(old: Spec, new: Spec) -> set[str]:
    was, now = ({(delta.id, delta.digest) for delta in spec.deltas} for spec in (old, new))
    return {name for name, _ in was ^ now} | reordered(old, new)


def _facts(data: bytes | None, where: str) -> dict[str, Any]:
    if data is None:
        return {"pin": {}, "class": {}, "bytes": {}, "deltas": {}}
    try:
        lock = load_record(data, where)
        return {
            "pin": {"commit": lock["commit"]},
            "class": {row["path"]: row["class"] for row in lock["files"]},
            "bytes": {row["path"]: f"{row.get('mode')} {row.get('sha256')}" for row in lock["files"]},
            "deltas": {row["id"]: f"{row['purpose']} {row['digest']}" for row in lock["deltas"]},
        }
    except (DamagedError, KeyError, TypeError):
        raise ConfigError(f"{where} is damaged. Name another commit with --against.") from None


def compare_locks(ref: str, old_lock: bytes | None, new_lock: bytes) -> Since:
    """Compare two locks. A commit without a lock had no port, so everything is new."""
    old, new = _facts(old_lock, f"{paths.LOCK} at {ref}"), _facts(new_lock, paths.LOCK)
    found = DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0, ignore_private_variables=False)
    changed: dict[str, list[str]] = {topic: [] for topic in new}
    for level in (level for levels in found.values() for level in levels):
        topic, key = level.path(output_format="list")
        changed[topic].append(key)
    deltas = sorted(changed["deltas"])
    return Since(
        ref,
        (old["pin"].get("commit"), new["pin"]["commit"]) if changed["pin"] else None,
        [(path, old["class"].get(path), new["class"].get(path)) for path in sorted(changed["class"])],
        sorted(set(changed["bytes"]) - set(changed["class"])),
        {
            "added": [name for name in deltas if name not in old["deltas"]],
            "changed": [name for name in deltas if name in old["deltas"] and name in new["deltas"]],
            "removed": [name for name in deltas if name not in new["deltas"]],
        },
    )


def since_commit(
    folder: Folder,
    ref: str,
    verdict: Verdict,
    shipped: Mapping[str, Shipped],
    translations: Mapping[str, Diff],
    mirrors: Mirrors,
    memo: Memo,
) -> Since | None:
    """Compare the port with the commit at which it left `ref`. Return None while the snapshot is not authentic."""
    tip = commit_of(folder.root, ref)
    shared = merge_base(folder.root, tip)
    commit = shared or tip
    spec, snapshot, rendered = verdict.spec, verdict.snapshot, verdict.rendered
    if snapshot is None or rendered is None:
        return None
    locks = compare_locks(ref, file_at(folder.root, commit, paths.LOCK), dump_lock(spec, snapshot, rendered))
    today = PortVersion(spec, snapshot, shipped, rendered.excluded)
    comparison = compare(Earlier(folder, commit, memo), today, mirrors, translations, _files(locks))
    return replace(locks, comparison=comparison, is_behind=commit != tip if shared else None)


def _files(locks: Since) -> list[ChangedFile]:
    actions = dict.fromkeys(locks.rewritten, "changed")
    for path, *classes in locks.classes:
        was, now = (name not in (None, FileClass.EXCLUDED) for name in classes)
        if was or now:
            actions[path] = "changed" if was and now else "added" if now else "removed"
    return [ChangedFile(path, action) for path, action in sorted(actions.items())]
