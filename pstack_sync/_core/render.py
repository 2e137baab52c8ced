"""The port as a pure function of upstream's bytes and the declared deltas: exclude, mount, translate, add, check."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, partial
from types import MappingProxyType
from typing import NamedTuple

from pstack_sync._core.deltas.delta import HOST_WORDS, NOTHING, WHY, Delta, Facts, Misfit
from pstack_sync._core.proof import Snapshot
from pstack_sync._core.skill_names import PREFIX_ADVICE, ambiguous_renames, shared_names
from pstack_sync._core.spec import Base, Spec, stale_drops
from pstack_sync._text.edits import Edit, splice, to_raw, view
from pstack_sync._text.patterns import MANY_RULES, Literals
from pstack_sync._values import limits, paths
from pstack_sync._values.errors import ConfigError, UpstreamError
from pstack_sync._values.files import File, Mode, Tree
from pstack_sync._values.findings import Code, FileClass, Finding, plural
from pstack_sync._values.globs import Globs
from pstack_sync._values.memo import Memo
from pstack_sync._values.paths import ADDED, folded
from pstack_sync._values.urls import redact


class Applied(NamedTuple):
    """What one delta did to one file. Edits are on the text that the step received, as it was stored."""

    delta: str
    hits: int
    edits: tuple[Edit, ...] = ()
    changed: bool = True
    hides: str | None = None
    misfit: Misfit | None = None


class Addition(NamedTuple):
    """A file that the base adds. The port's deltas see the file as an upstream file under `paths.ADDED`."""

    delta: str
    source: str


class Shipped(NamedTuple):
    path: str
    file: File
    upstream: str | None = None
    original: File | None = None
    steps: tuple[Applied, ...] = ()
    source: str | None = None
    """For a Pi-only file, the file under `deltas/` that is copied."""
    addition: Addition | None = None

    @property
    def from_upstream(self) -> str | None:
        """The upstream path, unless the base adds the file."""
        return None if self.addition else self.upstream

    @property
    def copied_from(self) -> str | None:
        """The file under `deltas/` that is copied, whether the port or the base adds the file."""
        return self.addition.source if self.addition else self.source

    @property
    def added_by_base(self) -> tuple[str, ...]:
        """The id of the base's delta that adds the file, if there is such a delta."""
        return (self.addition.delta,) if self.addition else ()

    def file_class(self) -> FileClass:
        if self.original is None or self.addition:
            return FileClass.PI_ONLY
        return FileClass.IDENTICAL if self.file == self.original else FileClass.TRANSLATED

    def deltas(self) -> tuple[str, ...]:
        return (*self.added_by_base, *[step.delta for step in self.steps if step.changed])


class Rendered(NamedTuple):
    files: Mapping[str, Shipped]
    """By output path, sorted."""
    excluded: Mapping[str, str]
    """The delta that excludes each upstream path."""
    matches: Mapping[str, Mapping[str, int]]
    """Each delta's hits, by upstream path (by output path for `add`)."""
    findings: tuple[Finding, ...]
    added: Tree = MappingProxyType({})
    """The files that the base adds, as the port's deltas receive them."""

    def by_upstream(self) -> dict[str, Shipped]:
        return {item.upstream: item for item in self.files.values() if item.upstream}


def translate(upstream: File, deltas: Sequence[Delta]) -> tuple[File, tuple[Applied, ...]]:
    return through(upstream, lambda _: deltas)


def through(
    upstream: File, due: Callable[[Callable[[], str | None]], Iterable[Delta]]
) -> tuple[File, tuple[Applied, ...]]:
    """Pass a file through the deltas that `due` gives. `due` may ask for the current text at any time."""
    data, mode, raw = upstream.data, upstream.mode, upstream.text()
    text = raw and view(raw)
    steps, most = [], limits.LISTED_EDITS

    def current() -> str | None:
        return text

    for delta in due(current):
        if raw and text and len(text) > most and (bulk := delta.in_bulk(raw, text, most)):
            steps.append(Applied(delta.id, bulk[0], (Edit(0, len(raw), bulk[1]),), bulk[1] != raw))
            raw, text, last = bulk[1], view(bulk[1]), delta
            continue
        effect = delta.apply(upstream, mode, text)
        if effect is NOTHING:
            continue
        before = (raw, data, mode)
        edits: tuple[Edit, ...] = ()
        if effect.data is not None:
            data, old, raw = effect.data, raw, File(effect.data).text()
            edits = () if old is None or raw is None else (Edit(0, len(old), raw),)
        elif raw is not None:
            delta.enforce_size(len(text or "") + sum(len(edit.text) - edit.end + edit.start for edit in effect.edits))
            edits = to_raw(raw, effect.edits)
            old, raw = raw, splice(raw, edits)
            if len(edits) > max(limits.DENSE_EDITS, len(old) // 16):
                edits, most = (Edit(0, len(old), raw),), limits.DENSE_EDITS
        mode, last = effect.mode or mode, delta
        text = raw and view(raw)
        steps.append(Applied(delta.id, effect.hits, edits, before != (raw, data, mode), effect.hides, effect.misfit))
    if not steps:
        return upstream, ()
    file = File(data if raw is None else raw.encode(), mode)
    last.enforce_size(len(file.data))  # characters were counted so far, and one may take several bytes
    return file, tuple(steps)


def received(upstream: File, deltas: Sequence[Delta]) -> str | None:
    """Return the text that the next delta receives after these deltas."""
    raw = translate(upstream, deltas)[0].text()
    return raw and view(raw)


class _RuleIndex:
    """The rules that need a literal, by their place among all deltas."""

    def __init__(self, deltas: Sequence[Delta], memo: Memo) -> None:
        rules = {index for index, delta in enumerate(deltas) if delta.is_rule and delta.needs}
        self.rules = rules if len(rules) >= MANY_RULES else set()
        self._needing: dict[str, list[int]] = {}
        for index in sorted(self.rules):
            for literal in deltas[index].needs:
                self._needing.setdefault(literal, []).append(index)
        self._literals = memo.of(("literals", *self._needing), partial(Literals, self._needing))

    def rules_in(self, text: str) -> set[int]:
        return {index for literal in self._literals.maybe_in(text) for index in self._needing[literal]}


class Chain:
    """The deltas of a file. Files that the same deltas select share one chain."""

    def __init__(self, declared: Sequence[Delta], selecting: list[int], index_of_rules: _RuleIndex) -> None:
        """An override voids the text edits before it."""
        last = max([index for index in selecting if declared[index].replaces_whole], default=0)
        self._indexes = [index for index in selecting if index >= last or not declared[index].edits_content]
        self._index = index_of_rules
        self._always = [at for at, index in enumerate(self._indexes) if index not in index_of_rules.rules]
        self.deltas = [declared[index] for index in self._indexes]
        self.identity = "\0".join([delta.identity for delta in self.deltas])
        self.overrides = any(self.deltas[at].replaces_whole for at in self._always)

    def due(self, current: Callable[[], str | None]) -> Iterator[Delta]:
        """Yield the deltas, but skip each rule whose literals are not in the text that `current` gives at the rule's
        turn.
        """
        if not self._index.rules:
            yield from self.deltas
            return
        at, searched, stops = 0, None, [*self._always, len(self.deltas)]
        while at < len(self.deltas):
            if self._indexes[at] in self._index.rules:
                if (text := current()) is not searched:
                    searched, stops = text, self._stops(text or "")
                at = stops[bisect_left(stops, at)]
            yield from self.deltas[at : at + 1]
            at += 1

    def _stops(self, text: str) -> list[int]:
        """Return the positions to stop at.

        A rule outside the chain gives a stop at the next delta, which does no harm.
        """
        needed = [bisect_left(self._indexes, index) for index in self._index.rules_in(text)]
        return sorted([*self._always, *needed, len(self.deltas)])


def shared_chains(spec: Spec, upstream: list[str], memo: Memo) -> dict[str, Chain]:
    by_globs: dict[tuple[str, ...], list[int]] = {}
    for index, delta in enumerate(spec.deltas):
        by_globs.setdefault(delta.files.patterns, []).append(index)
    selected_by: dict[str, list[tuple[str, ...]]] = {path: [] for path in upstream}
    listing, index_of_rules = "\0".join(upstream), _RuleIndex(spec.deltas, memo)
    for patterns in by_globs:
        for path in memo.of(("select", listing, patterns), partial(Globs(patterns).select, upstream)):
            selected_by[path].append(patterns)

    @cache
    def chain(globs: tuple[tuple[str, ...], ...], *renames: Delta) -> Chain:
        variants = {delta.id: delta for delta in renames}
        declared = [variants.get(delta.id, delta) for delta in spec.deltas] if renames else spec.deltas
        return Chain(declared, sorted([index for patterns in globs for index in by_globs[patterns]]), index_of_rules)

    return {
        path: chain(tuple(globs), *[delta.on(path) for delta in spec.renames]) for path, globs in selected_by.items()
    }


def chains_of(spec: Spec, upstream: list[str], memo: Memo) -> dict[str, list[Delta]]:
    """Return each file's deltas. Several files may share one list."""
    return {path: chain.deltas for path, chain in shared_chains(spec, upstream, memo).items()}


def render(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    rendered = _render(spec, snapshot, memo)
    refuse_unsafe(spec, rendered.files)
    return rendered


def _render(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    inherited, own = _additions(spec)
    upstream = sorted([*snapshot.files, *inherited])
    excluded = exclusions(spec, upstream)
    places = {path: spec.mounted(path) for path in upstream if path not in excluded}
    placed = {path: place for path, place in places.items() if place is not None}

    @cache
    def facts() -> Mapping[str, str]:
        origins = {place: None if path in inherited else path for path, place in placed.items()}
        return template_facts(spec, snapshot, origins | {path: None for _, path, _ in own})

    added = {path: add.content(source, facts) for path, (add, source) in inherited.items()}
    originals = {**snapshot.files, **added}
    shipped = [_with_addition(item, inherited) for item in _translated(spec, originals, placed, memo)]
    shipped += [_copied(add, path, source, facts) for add, path, source in own]
    beside, idle = _added_beside(spec, shipped, facts)
    shipped += beside
    alone = render_base(spec.base, snapshot, memo) if spec.base else None
    shipped = [with_base_baselines(spec, item, alone) for item in shipped] if alone else shipped
    files = {item.path: item for item in sorted(shipped, key=lambda item: item.path)}
    matches = _matches(spec, shipped, excluded)
    findings = [
        *stale_drops(spec),
        *_misfits_of_the_base(spec, originals, shipped, excluded, alone),
        *misfits(spec, originals, shipped, excluded, matches),
        *idle,
        *[unmapped(path) for path in places if path not in placed],
        *collisions(spec, shipped),
        *ambiguous_renames(spec, placed),
        *(
            shared_names(spec, [(item.upstream, item.path, item.file) for item in files.values()])
            if spec.is_mixed
            else ()
        ),
    ]
    return Rendered(files, excluded, matches, tuple(findings), added)


def _additions(spec: Spec) -> tuple[dict[str, tuple[Delta, str]], list[tuple[Delta, str, str]]]:
    """Return the files that the base adds, by the path under which deltas see them, and the port's own added files."""
    adds = [(add, path, source) for add in spec.adds() for path, source in add.targets().items()]
    inherited = {f"{paths.ADDED}{path}": (add, source) for add, path, source in adds if add.inherited}
    # A file that the base adds twice stays in the second list once, so that it shows as a collision.
    return inherited, [
        (add, path, source) for add, path, source in adds if inherited.get(f"{paths.ADDED}{path}") != (add, source)
    ]


def _copied(add: Delta, path: str, source: str, facts: Facts) -> Shipped:
    return Shipped(path, add.content(source, facts), steps=(Applied(add.id, 1),), source=source)


def _added_beside(spec: Spec, shipped: Sequence[Shipped], facts: Facts) -> tuple[list[Shipped], list[Finding]]:
    """Return the files that are added beside shipped files, and a finding for each such delta that no file calls for.

    A file that the port ships or keeps at the same path takes precedence.
    """
    added, idle = [], []
    for add in [add for add in spec.adds() if add.beside.patterns]:
        wanted = {at: source for item in shipped for at, source in add.targets_beside(item.path, item.file).items()}
        free = sorted(wanted.keys() - {item.path for item in shipped})
        added += [_copied(add, path, wanted[path], facts) for path in free if not spec.keeps(path)]
        if not wanted and not add.inherited:
            problem = "matches nothing: no output file is among its beside, with any key that it needs."
            idle.append(add.finding(Code.STALE_DELTA, None, problem, _REPAIR))
    return added, idle


def _with_addition(item: Shipped, inherited: Mapping[str, tuple[Delta, str]]) -> Shipped:
    if item.upstream is None or item.upstream not in inherited:
        return item
    add, source = inherited[item.upstream]
    return item._replace(addition=Addition(add.id, source))


def render_base(base: Base, snapshot: Snapshot, memo: Memo) -> Rendered:
    """Render the base alone, on the snapshot of its pin. The result is never written."""

    def alone() -> Rendered:
        spec = base.spec
        folders = spec.folders
        files = {path: file for path, file in snapshot.files.items() if any(paths.within(path, at) for at in folders)}
        return _render(spec, snapshot._replace(files=files), memo)

    return memo.of(("base alone", base.listing.commit, snapshot.listing.commit, len(snapshot.files)), alone)


def _translated(spec: Spec, originals: Tree, placed: Mapping[str, str], memo: Memo) -> Iterator[Shipped]:
    chains, growth = shared_chains(spec, list(placed), memo), 0
    for path, place in placed.items():
        original, chain = originals[path], chains[path]
        key = ("translate", original.mode, original.blob, chain.identity)
        file, steps = memo.of(key, partial(through, original, chain.due)) if chain.deltas else (original, ())
        yield Shipped(place, file, path, original, steps)
        if (more := len(file.data) - len(original.data)) > 0 and not chain.overrides:
            limits.enforce(growth := growth + more, limits.GROWTH_BYTES, "bytes", f"What deltas add, up to {path},")


def _misfits_of_the_base(
    spec: Spec, originals: Tree, shipped: list[Shipped], excluded: Mapping[str, str], alone: Rendered | None
) -> Iterator[Finding]:
    if any(delta.inherited for delta in spec.deltas):
        shipped, excluded = as_in_the_base(spec, shipped, excluded, alone) if alone else (shipped, excluded)
        # A count of the base's is for the base's folders, and not for the folders that the port adds.
        theirs = alone.by_upstream() if alone and spec.is_mixed else None
        counted = shipped if theirs is None else [item for item in shipped if item.addition or item.upstream in theirs]
        yield from misfits(spec, originals, shipped, excluded, _matches(spec, counted, excluded), inherited=True)


def render_once(spec: Spec, snapshot: Snapshot, memo: Memo) -> Rendered:
    """Render with a cache. `snapshot` must be of `spec`'s own pin, which the digest covers."""
    return memo.of(("render", spec.digest), lambda: render(spec, snapshot, memo))


def exclusions(spec: Spec, upstream: list[str]) -> dict[str, str]:
    excluded: dict[str, str] = {}
    for delta in spec.deltas:
        if delta.drops_files:
            for path in delta.files.select(upstream):
                excluded.setdefault(path, delta.id)
    return excluded


def _matches(spec: Spec, shipped: list[Shipped], excluded: Mapping[str, str]) -> dict[str, dict[str, int]]:
    matches: dict[str, dict[str, int]] = {delta.id: {} for delta in spec.deltas}
    for path, delta_id in excluded.items():
        matches[delta_id][path] = 1
    for item in shipped:
        if item.addition:
            matches[item.addition.delta][item.path] = 1
        for step in item.steps:
            if step.hits:
                matches[step.delta][item.upstream or item.path] = step.hits
    return matches


_CATALOG = {
    "skills": re.compile(r"skills/.+/SKILL\.md"),
    "agents": re.compile(r"agents/.+\.md"),
    "rules": re.compile(r"rules/.+\.mdc?"),
}


def template_facts(spec: Spec, snapshot: Snapshot, origins: Mapping[str, str | None]) -> dict[str, str]:
    """Return what a template may ask for. `origins` has each output path's upstream path."""
    facts = {"url": redact(spec.upstream.url), "rev": spec.upstream.rev, "short_rev": spec.upstream.rev[:7]}
    facts |= {f"versions.{folder}": version for folder, version in snapshot.versions().items()}
    for name, shape in _CATALOG.items():
        members = [origin for path, origin in origins.items() if shape.fullmatch(path)]
        facts[f"counts.{name}"] = str(len(members))
        facts[f"counts.pi-only.{name}"] = str(members.count(None))
        for folder in spec.folders:
            own = [origin for origin in members if origin and paths.within(origin, folder)]
            facts[f"counts.{folder}.{name}"] = str(len(own))
    return facts


def with_base_baselines(spec: Spec, item: Shipped, alone: Rendered) -> Shipped:
    """Adjust what deltas hide: the base answers for its own deltas, and the port's override hides the base's result."""
    if not (spec.base and item.upstream and any(step.hides for step in item.steps)):
        return item
    theirs, accepted = alone.files.get(spec.base.spec.mounted(item.upstream) or ""), spec.base.accepted
    if theirs is None or theirs.upstream != item.upstream:
        return item

    def seen(step: Applied) -> Applied:
        delta = spec.delta(step.delta)
        if delta.inherited:
            is_theirs = step.hides in [applied.hides for applied in theirs.steps]
            is_accepted = is_theirs if accepted is None else (item.upstream, step.hides) in accepted
            return step._replace(hides=None) if is_accepted else step
        if delta.replaces_whole:
            differs = delta.copied[delta.top].data != theirs.file.data
            return step._replace(hides=theirs.file.blob, changed=step.changed or differs)
        return step

    return item._replace(steps=tuple(seen(step) if step.hides else step for step in item.steps))


def as_in_the_base(
    spec: Spec, shipped: Sequence[Shipped], excluded: Mapping[str, str], alone: Rendered
) -> tuple[list[Shipped], dict[str, str]]:
    """Put back the base's version of each file that the port excludes or overrides, to check the base's deltas."""
    inherited = {delta.id for delta in spec.deltas if delta.inherited}
    shadowed = _shadowed(spec, shipped, excluded)
    theirs = [
        item._replace(steps=tuple(step for step in item.steps if step.delta in inherited), addition=None)
        for item in alone.files.values()
        if item.upstream in shadowed
    ]
    dropped = {path: name for path, name in alone.excluded.items() if path in shadowed and name in inherited}
    return (
        [*[item for item in shipped if item.upstream not in shadowed], *theirs],
        {path: name for path, name in excluded.items() if path not in shadowed} | dropped,
    )


def _shadowed(spec: Spec, shipped: Sequence[Shipped], excluded: Mapping[str, str]) -> set[str]:
    """Return the upstream paths that the port's own deltas exclude or override."""
    own = {delta.id for delta in spec.own()}
    overriding = {delta.id for delta in spec.own() if delta.replaces_whole}
    overridden = {item.upstream for item in shipped if item.upstream and not overriding.isdisjoint(item.deltas())}
    return overridden | {path for path, name in excluded.items() if name in own}


def unmapped(path: str) -> Finding:
    advice = "Mount it in deltas/port.yaml or exclude it."
    return Finding.of(Code.UNMAPPED, path, "This upstream file has no place.", advice, files=(path,))


def collisions(spec: Spec, shipped: Sequence[Shipped]) -> Iterator[Finding]:
    """Find files that need one place.

    Paths are compared as on macOS and Windows, so that the port checks out there too.
    """
    taken: dict[str, Shipped] = {}
    for item in shipped:
        if (first := taken.setdefault(folded(item.path), item)) is not item:
            yield _collision(item, first)
    for key, item in taken.items():
        for folder in paths.parents(key):
            if folder in taken:
                yield _collision(item, taken[folder])
    places = sorted(item.path for item in shipped)
    for add in spec.adds():
        for path in add.kept.select(places):
            problem = "keeps this path by hand, and the port also ships a file there."
            yield add.finding(Code.COLLISION, path, problem, "Exclude that file, or narrow this delta.")


def _collision(item: Shipped, other: Shipped) -> Finding:
    both = " and ".join(f"{one.upstream or one.source} (at {one.path})" for one in (other, item))
    is_skill = item.path.endswith("/SKILL.md") and (item.upstream or other.upstream)
    advice = PREFIX_ADVICE if is_skill else "Mount either file elsewhere, or exclude it."
    return Finding.of(Code.COLLISION, item.path, f"{both} need the same place.", advice)


def refuse_unsafe(spec: Spec, files: Mapping[str, Shipped]) -> None:
    links = _links(files)
    for path, item in files.items():
        if spec.reserves(target := paths.join(spec.output, path)):
            origin = item.upstream or item.source
            raise ConfigError(f"{origin} would be written to {target}, which is not output. Mount it elsewhere.")
    for item in links.values():
        if _resolved(item.path, links) is None:
            raise UpstreamError(f"{item.upstream} is a symlink that leads out of the output. Exclude it.")


def dangling_links(spec: Spec, files: Mapping[str, Shipped]) -> Iterator[Finding]:
    links = _links(files)
    kept = [top for add in spec.adds() for top in add.kept.tops()]
    there = {part for path in (*files, *kept) for part in (path, *paths.parents(path), "")} if links else set()
    for item in links.values():
        if (target := _resolved(item.path, links) or "") not in there and not spec.keeps(target):
            message = (
                f"This is a symlink to {target}, which does not ship. Mount its target there, or exclude the link."
            )
            yield Finding(Code.DANGLING_LINK, item.path, message)


def _links(files: Mapping[str, Shipped]) -> dict[str, Shipped]:
    return {folded(path): item for path, item in files.items() if item.file.mode is Mode.LINK}


def _resolved(link: str, links: Mapping[str, Shipped]) -> str | None:
    return paths.followed(link, lambda path: os.fsdecode(item.file.data) if (item := links.get(folded(path))) else None)


_REPAIR = "Correct it or delete it."
_THE_BASES = "It is the base's: list its id under extends.drop, or declare a delta of your own with that id."


def misfits(
    spec: Spec,
    upstream: Tree,
    shipped: Sequence[Shipped],
    excluded: Mapping[str, str],
    matches: Mapping[str, Mapping[str, int]],
    inherited: bool = False,
) -> Iterator[Finding]:
    """Find the port's own deltas that no longer do their job, or with `inherited` the base's."""
    check = _FitCheck(spec, upstream, shipped, excluded)
    for delta in spec.deltas:
        if delta.inherited == inherited:
            for path, misfit in check.misfits(delta, matches[delta.id]):
                yield delta.finding(misfit.code, path, misfit.problem, _THE_BASES if inherited else misfit.advice)


class _FitCheck:
    def __init__(self, spec: Spec, upstream: Tree, shipped: Sequence[Shipped], excluded: Mapping[str, str]) -> None:
        self.spec = spec
        self.upstream = upstream
        self.excluded = excluded
        self.shipped = {item.upstream: item for item in shipped if item.upstream}
        self.steps: dict[str, dict[str, Applied]] = {delta.id: {} for delta in spec.deltas}
        for path, item in self.shipped.items():
            for step in item.steps:
                self.steps[step.delta][path] = step

    def shown(self, path: str) -> str:
        return self.shipped[path].path if path in self.shipped else path

    def misfits(self, delta: Delta, hits: Mapping[str, int]) -> Iterator[tuple[str | None, Misfit]]:
        """Yield each fault of one delta, with the output path that shows the fault."""
        for key, blank in (("with", HOST_WORDS), ("text", HOST_WORDS), ("reason", WHY)):
            if blank in delta.entry.get(key, ""):
                yield None, Misfit(Code.PLACEHOLDER, f"still has {blank} in its {key}.", "Write your own words there.")
        if delta.adds_files:
            return
        faults, total = list(self._in_files(delta, hits)), sum(hits.values())
        yield from faults
        if not faults and delta.count not in (None, total):
            problem = f"has {plural(total, 'match', 'matches')}, and its count is {delta.count}."
            only = self.shown(next(iter(hits))) if len(hits) == 1 else None
            yield only, Misfit(Code.COUNT, problem, "Read the matches, then correct the count or the anchor.")

    def _in_files(self, delta: Delta, hits: Mapping[str, int]) -> Iterator[tuple[str | None, Misfit]]:
        steps = self.steps[delta.id]
        yield from ((self.shown(path), step.misfit) for path, step in steps.items() if step.misfit)
        acted = (
            set(hits) if delta.drops_files else {path for path, step in steps.items() if step.changed or step.misfit}
        )
        if delta.new_name and not delta.folder.endswith(f"/{delta.new_name}"):
            # The folder changes if no text does. References to an excluded skill must not lead to another of its name.
            acted.update(path for path in delta.must_change() if path in self.shipped or path in self.excluded)
        idle = [path for path in delta.must_change() if path not in acted]
        for path in idle:
            cause, advice = self._cause(delta, path) or ("it finds nothing to change there.", _REPAIR)
            yield self.shown(path), Misfit(Code.STALE_DELTA, f"does not change {path}: {cause}", advice)
        if not acted and not idle:
            cause, advice = self._why_nothing_matches(delta)
            yield None, Misfit(Code.STALE_DELTA, f"matches nothing: {cause}", advice)

    def _why_nothing_matches(self, delta: Delta) -> tuple[str, str]:
        selected = delta.files.select(sorted(self.upstream))
        if not selected:
            return "no upstream file matches its files, which are whole upstream paths.", _REPAIR
        causes = (self._cause(delta, path, len(selected) > 1) for path in selected)
        return next(filter(None, causes), (f"it finds nothing to change in {plural(len(selected), 'file')}.", _REPAIR))

    def _cause(self, delta: Delta, path: str, among_many: bool = False) -> tuple[str, str] | None:
        """Return why a delta does nothing to a file.

        `among_many` asks only for causes that kept a match from applying.
        """
        if path not in self.upstream and path.startswith(ADDED):
            return "the base adds no such file.", _REPAIR
        if path not in self.upstream:
            return "upstream has no such file; files are whole upstream paths.", _REPAIR
        original = self.upstream[path]
        would_apply = delta.on(path).apply(original, original.mode, received(original, ())).hits
        if among_many and not would_apply and not delta.drops_files and path not in self.shipped:
            return None
        if path in self.excluded:
            return f"{_name(self.spec.delta(self.excluded[path]), delta)} excludes that file.", _REPAIR
        if path not in self.shipped:
            return "no mount ships that file.", "Mount it."
        if path in self.steps[delta.id]:
            return "its result is what was there already.", _REPAIR
        return self._consumer(delta, path, bool(would_apply) or not among_many)

    def _consumer(self, delta: Delta, path: str, blame_override: bool) -> tuple[str, str] | None:
        original = self.upstream[path]
        others = [self.spec.delta(step.delta) for step in self.shipped[path].steps]
        earlier = self.spec.deltas[: self.spec.deltas.index(delta)]
        for index, other in reversed(list(enumerate(others))):
            if other not in earlier:
                if other.replaces_whole and blame_override:
                    return f"{_name(other, delta)} later overrides that file.", _REPAIR
            elif delta.apply(original, original.mode, received(original, others[:index])).edits:
                return f"{_name(other, delta)} already replaced that text.", "Move it up or delete it."
        return None


def _name(other: Delta, seen_from: Delta) -> str:
    same_file = other.place.file == seen_from.place.file
    return f"{other.id} ({f'line {other.place.line}' if same_file else other.place})"
