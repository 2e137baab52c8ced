"""The deltas, checks and settings that were added, edited and removed."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, NamedTuple

from pstack_sync._commands.parity_report.changes import Diff, compared
from pstack_sync._core.deltas import Delta
from pstack_sync._core.spec import Spec
from pstack_sync._text.diff import blocks
from pstack_sync._text.edits import view
from pstack_sync._text.yaml_values import to_yaml
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place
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
    """In the earlier commit, for one that was removed."""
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
    """Whether it is there, and differs in more than its reason."""
    return bool(after) and any(before.get(key) != after.get(key) for key in {*before, *after} - {"reason", "purpose"})


def _allowances(spec: Spec, repeated: Collection[str]) -> _Entries:
    """They have no id. One is known by its text, and by its files too where that text is `repeated`."""
    found: _Entries = {}
    for it in spec.allow:
        name = f"{it.text} in {', '.join(it.files.patterns)}" if it.text in repeated else it.text
        while name in found:
            name += ", again"
        found[name] = (_given(files=it.files.patterns, text=it.text, rule=it.rule, reason=it.reason), it.place)
    return found


def _forbidden(spec: Spec) -> _Entries:
    return {it.id: (_given(regex=it.pattern.pattern, hint=it.hint, example=it.example), it.place) for it in spec.forbid}


def _capabilities(spec: Spec) -> _Entries:
    return {it.id: (_given(**it._asdict() | {"id": None, "place": None}), it.place) for it in spec.capabilities}


def _host_file(spec: Spec) -> _Entries:
    file = spec.own_host and spec.own_host.file
    return {spec.host: ({"text": view(file.data.decode(errors="replace"))}, Place(spec.host))} if file else {}


def _settings(spec: Spec) -> _Entries:
    every = _given(
        host=spec.host,
        ignore=spec.ignore.patterns,
        url=redact(spec.pin.url),
        paths=spec.pin.paths,
        output=spec.output or ".",
        track=spec.pin.track,
        mount=dict(spec.mounts),
        tested_with=dict(spec.tested_with),
        format=spec.format,
        extends=spec.extends and redact(spec.followed.url),
        drop=spec.dropped(),
    )
    return {name: ({name: value}, _SETTINGS) for name, value in every.items()}


def _setting_weakens(before: Keys, after: Keys) -> bool:
    old, new = (set(side.get("ignore", ())) for side in (before, after))
    ignores_more = any(glob.startswith("!") == (glob in old) for glob in old ^ new)
    vendors_less = any(not any(paths.within(it, top) for top in after["paths"]) for it in before.get("paths", ()))
    other_base = "extends" in before
    return ignores_more or vendors_less or other_base or before.get("host", "none") != "none"


def check_changes(old: Spec | None, new: Spec) -> Iterator[Redeclared]:
    uses = Counter(it.text for it in new.allow) | Counter(it.text for it in (old.allow if old else ()))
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
    """The fewest deltas whose moves explain the new order. Each sees the result of those before it."""
    shared = {delta.id for delta in old.deltas} & {delta.id for delta in new.deltas}
    was, now = ([delta.id for delta in spec.deltas if delta.id in shared] for spec in (old, new))
    return {name for *_, start, end in blocks(was, now) for name in now[start:end]}


def _keys(delta: Delta) -> Keys:
    keys = {key: value for key, value in delta.declaration().items() if key not in ("id", "reason", "purpose")}
    if "files" in keys:
        keys["files"] = list(keys["files"])
    return keys | {"purpose": delta.purpose, "reason": delta.reason}


def delta_changes(old: Spec, new: Spec, left_out: Mapping[str, list[str]]) -> Iterator[Redeclared]:
    """`left_out` has the upstream files that each exclusion drops now, and that none dropped before."""
    was, now = ({delta.id: delta for delta in spec.deltas} for spec in (old, new))
    moved = reordered(old, new)
    for name, delta in {**now, **was, **now}.items():
        before, after = (_keys(side[name]) if name in side else None for side in (was, now))
        remarks = []
        if before and after:
            sources = sorted({path for path, _ in was[name].sources.items() ^ delta.sources.items()})
            remarks += [f"Its source differs: {', '.join(sources)}."] if sources else []
            remarks += ["It has another place in the order of the deltas."] if name in moved else []
        remarks += [f"It newly leaves out: {', '.join(left_out[name])}."] if name in left_out else []
        if before != after or remarks:
            topic = "exclusion" if delta.drops_files else "hand-kept files" if delta.kept.patterns else "delta"
            weakens = topic != "delta" and (name in left_out or _acts_anew(before or {}, after or {}))
            yield Redeclared(topic, name, before, after, delta.place, weakens, tuple(remarks), name)
