"""A port with named sources, in memory: paths, the vendored copies, the lock and the names of skills."""

import json

import pytest

from pstack_sync._core.lock import parse_lock, read_records
from pstack_sync._core.proof import Snapshot, Source, list_commit
from pstack_sync._values import paths
from pstack_sync._values.errors import UpstreamError
from pstack_sync._values.files import File, Mode
from pstack_sync._values.globs import Globs, covering
from pstack_sync._values.memo import Memo
from tests.core.memory import A, Memory, as_file, commit_of, error_of, said
from tests.core.test_extending import Extending
from tests.world import delta

COPY, PROOF = "vendor/upstream.sources/tea", "vendor/upstream.sources/tea.proof"
RESTORE = "Run sync-upstream to restore the snapshot."
PREFIX = "Give one skill another name with `add-source --prefix TEXT` or a rename delta, or exclude it."
TEA = {"s/b.md": "one pot\n", "s/LICENSE": "Free.\n", "other.md": "Not vendored.\n"}


def part_of(files, folders):
    files = {path: as_file(content) for path, content in files.items()}
    rev, objects = commit_of(files)
    listing = list_commit(rev, folders, objects)
    return Snapshot(listing, {path: files[path] for path in listing.files})


class Mixed(Memory):
    def __init__(self, *deltas, upstream=None, tea=TEA, folders=("s",), mount=None, **settings):
        self.tea = part_of(tea, folders)
        pin = {
            "url": "https://host.invalid/tea",
            "rev": self.tea.listing.commit,
            "paths": [at or "." for at in folders],
        }
        super().__init__(upstream or {A: "one cup\n"}, *deltas, format=3, **settings)
        self.change(sources={"tea": pin}, mount={"kit": "."} | ({"tea://s": "t"} if mount is None else mount))

    def change(self, **settings):
        self["deltas/port.yaml"] = json.dumps(json.loads(self["deltas/port.yaml"]) | settings)

    def snapshot(self):
        return Snapshot.of(dict(zip(self.spec().sources, (super().snapshot(), self.tea), strict=False)))

    def texts(self):
        rendered = self.render()
        assert rendered.findings == ()
        return {path: item.file.data.decode() for path, item in rendered.files.items()}


def test_paths_in_a_source_have_its_root():
    assert [paths.join("t://", "a"), paths.join("t://a", "b"), paths.join("t://", "")] == ["t://a", "t://a/b", "t://"]
    assert [paths.below("t://a/b", top) for top in ("t://", "t://a")] == ["a/b", "b"]
    assert [paths.within("t://a", top) for top in ("t://", "t://a", "", "t", "u://")] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert [list(paths.parents(path)) for path in ("t://a/b/c", "t://a", "t://")] == [["t://a/b", "t://a"], [], []]
    assert [paths.source_of(path) for path in ("t://a", "base://a", "a", None)] == ["t", "", "", ""]
    for upstream, at in (("tea://a/b", f"{COPY}/a/b"), ("tea/a", "vendor/upstream/tea/a")):
        assert (paths.vendored(upstream), paths.unvendored(at), paths.is_reserved(at)) == (at, upstream, True)


def test_a_license_is_known_by_its_name():
    names = [
        "LICENSE",
        "a/licence.md",
        "t://COPYING",
        "LICENSE-MIT",
        "UNLICENSE",
        "licenses/a",
        "a-license",
        "LICENSED",
    ]
    assert list(filter(paths.is_license, names)) == names[:5]


def test_a_glob_reaches_a_source_only_by_a_root():
    every = ["a.md", "tea://a.md", "x/a.md"]
    assert [Globs(globs).select(every) for globs in (("**",), ("tea://**",), ("*://*.md",), ("tea://*", "!**"))] == [
        ["a.md", "x/a.md"],
        ["tea://a.md"],
        ["tea://a.md"],
        [],
    ]
    assert covering(["tea://a/b", "tea://c"], []) == ["tea://a/**", "tea://c"]


def test_a_source_is_rendered_vendored_and_locked_beside_upstream():
    port = Mixed(delta("replace", ["**", "tea://**"], find="one", with_="two")).synced()
    assert port.texts() == {"a.md": "two cup\n", "t/LICENSE": "Free.\n", "t/b.md": "two pot\n"}
    assert port[f"{COPY}/s/b.md"] == "one pot\n"
    verdict, lock = port.verify(), json.loads(port["baselines/lock.json"])
    assert (verdict.findings, verdict.notices, port.planned().changes) == ((), (), ())
    assert [entry.as_json().get("source") for entry in verdict.entries] == [None, "tea", "tea"]
    assert (lock["sources"], list(lock["trees"])) == ({"tea": port.tea.listing.commit}, ["kit", "tea://s"])
    assert read_records(port.reader, Memo()).upstream() == [A, "tea://s/LICENSE", "tea://s/b.md"]
    assert port.planned().journal[f"{COPY}/s/b.md"] == [File(b"one pot\n").fingerprint]
    assert port.snapshot().part(port.spec().sources[1]) == port.tea


def test_the_pins_of_a_port():
    spec = Mixed().spec()
    upstream, tea = spec.sources
    assert (spec.pins, spec.folders, spec.is_mixed) == ({"": upstream, "tea": tea}, ["kit", "tea://s"], True)
    assert [spec.pin_of(path) for path in (A, "tea://s/b.md", "other://a")] == [upstream, tea, upstream]
    assert [(pin.key, pin.noun) for pin in spec.sources] == [
        ("upstream", "upstream"),
        ("sources.tea", "the source tea"),
    ]
    assert not Memory({A: ""}).spec().is_mixed


@pytest.mark.parametrize(
    ("mount", "shipped"),
    [
        ({"tea://": "t"}, ["t/s/LICENSE", "t/s/b.md"]),
        ({"tea://.": "."}, ["s/LICENSE", "s/b.md"]),
        ({"tea://s/": "t", "tea://s/b.md": "."}, ["b.md", "t/LICENSE"]),
    ],
)
def test_a_source_is_mounted_like_upstream(mount, shipped):
    port = Mixed(mount=mount).synced()
    assert ([entry.path for entry in port.verify().entries], port.verify().notices) == (["a.md", *shipped], ())


def test_a_mount_of_all_upstream_does_not_take_a_source():
    assert [it.path for it in Mixed(mount={".": "all"}).render().findings] == ["tea://s/LICENSE", "tea://s/b.md"]


@pytest.mark.parametrize(
    ("at", "content", "path", "how"),
    [
        (f"{COPY}/s/b.md", "x", "tea://s/b.md", f"{COPY}/s/b.md does not hash to the pinned commit."),
        (f"{COPY}/s/c.md", "x", "tea://s/c.md", f"{COPY}/s/c.md is not in the pinned commit."),
        (
            f"{COPY}/s/b.md",
            File(b"x", Mode.LINK),
            "tea://s/b.md",
            f"{COPY}/s/b.md is a symlink, and the source tea's is",
        ),
        (PROOF, None, PROOF, "The proof does not lead to the pinned commit: it is missing."),
        (f"{COPY}2/a", "x", f"{COPY}2/a", f"This file is of no source that the port declares. {RESTORE}"),
    ],
)
def test_a_tampered_source_is_found_and_restored(at, content, path, how):
    port = Mixed().synced()
    port[f"{COPY}2/.DS_Store"] = "clutter"
    port[at] = content
    ((code, found, message),) = said(port.verify().findings)
    assert (code, found, message.startswith(how)) == ("vendor-tampered", path, True)
    assert list(port.planned().displaced) == ([at] if content else [])
    assert port.synced().verify().findings == ()


def test_a_source_that_is_no_longer_declared_leaves_nothing():
    port = Mixed().synced()
    port.change(sources={}, mount={"kit": "."})
    assert not port.planned().displaced
    assert [path for path, file in port.synced().files.items() if file and ("tea" in path or "/t/" in path)] == []
    assert "sources" not in json.loads(port["baselines/lock.json"])


def test_a_pin_that_was_moved_by_hand_is_named_and_accepts_no_hidden_text():
    span = delta("span", "tea://s/b.md", from_="one", to="pot", with_="x")
    port = Mixed().synced()
    moved = Mixed(span, tea=TEA | {"s/b.md": "one big pot\n"})
    moved.files = port.files | moved.files
    rev = moved.tea.listing.commit
    assert moved.verify().findings[-1].message == (
        f"The pin of tea is {rev[:7]}, and the lock is for another commit. Run sync-upstream."
    )
    assert parse_lock(port.files["baselines/lock.json"].data).moved_pin(moved.spec()).rev == rev
    assert [finding.code for finding in moved.planned().findings] == ["stale-baseline"]
    port.declare(span)
    assert port.synced().texts()["t/b.md"] == "x\n"


def test_an_error_names_its_source():
    port = Mixed().synced()
    port.change(sources={"tea": {"url": "u", "rev": port.tea.listing.commit, "paths": ["gone"]}})
    assert error_of(port.verify) == (
        f"MissingFolderError: Source tea: Upstream has no gone at {port.tea.listing.commit[:7]}. "
        "Correct sources.tea.paths in deltas/port.yaml."
    )
    with pytest.raises(UpstreamError, match=r"^Plain\.$"), Source("", "", ()).in_errors():
        raise UpstreamError("Plain.")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"format": 2}, "this use of sources came with format 3. Write `format: 3`."),
        ({"sources": {"base": {"url": "u", "rev": "a" * 40, "paths": ["s"]}}}, "base cannot be a source's name."),
        ({"sources": {"a": {"url": "-u", "rev": "a" * 40, "paths": ["s"]}}}, "The upstream -u is refused"),
        ({"sources": {"a": {"url": "u", "rev": "a" * 40, "paths": ["../s"]}}}, "../s reaches outside"),
        ({"sources": {"a": {"url": "u", "paths": ["s"]}}}, "this entry needs rev."),
        ({"sources": {"a": "u"}}, "a must be a map of keys."),
    ],
)
def test_a_mistake_in_a_source_is_refused(settings, cause):
    (port := Mixed()).change(**settings)
    assert f"ConfigError: deltas/port.yaml:1: {cause}" in error_of(port.spec)


def test_a_source_whose_license_does_not_ship_gets_a_notice():
    port = Mixed(delta("exclude", "tea://s/LICENSE"), upstream={A: "", "kit/LICENSE": ""}).synced()
    assert said(port.verify().notices) == [
        (
            "license",
            None,
            "The source tea has no license among the files that ship. "
            "If its repository has one, list it in sources.tea.paths and mount it. If not, ask its authors.",
        )
    ]
    assert Mixed(delta("exclude", "tea://**")).synced().verify().notices == ()


def test_a_submodule_of_a_source_is_named_with_its_root():
    port = Mixed()
    port.tea = port.tea._replace(listing=port.tea.listing._replace(submodules=("s/lib",)))
    assert [notice.path for notice in port.snapshot().notices()] == ["tea://s/lib"]


@pytest.mark.parametrize("manifest", [".cursor-plugin/plugin.json", ".claude-plugin/plugin.json", "plugin.json"])
def test_a_version_comes_from_whichever_manifest_is_there(manifest):
    files = {"plugin.json": '{"version": "9"}', manifest: '{"version": "1.2"}'}
    upstream = {f"kit/{path}": text for path, text in files.items()}
    facts = {"sources": {"f": "{{ versions.kit }} {{ counts.kit.skills }}"}}
    port = Mixed(
        delta("add", path="f", from_="f", template=True),
        upstream=upstream,
        tea=files,
        folders=("",),
        mount={"tea://": "t"},
        **facts,
    )
    assert json.loads(port.synced()["baselines/lock.json"])["versions"] == {"kit": "1.2", "tea://": "1.2"}
    assert port["out/f"] == "1.2 0"
    older = json.loads(Memory(upstream, format=2).synced()["baselines/lock.json"])
    assert older["versions"] == ({"kit": "1.2"} if "cursor" in manifest else {})


def skill(name):
    return f"---\nname: {name}\n---\n"


@pytest.mark.parametrize(
    ("theirs", "text"),
    [("x", skill("'brew'")), ("brew", "No header."), ("brew", skill("[a]")), ("brew", skill("a: ["))],
)
def test_two_sources_cannot_have_one_skill_name(theirs, text):
    upstream = {"kit/a/tea/SKILL.md": skill("brew"), "kit/b/tea/SKILL.md": skill("brew"), "kit/a/brew/x.md": ""}
    port = Mixed(upstream=upstream, tea={f"s/{theirs}/SKILL.md": text, "s/y/SKILL.md": skill("pour")})
    problem = f"kit/a/tea/SKILL.md and tea://s/{theirs}/SKILL.md are both skills with the name brew."
    assert said(port.render().findings) == [("collision", f"t/{theirs}/SKILL.md", f"{problem} {PREFIX}")]


def test_a_skill_of_the_ports_own_counts_too():
    own = delta("add", path="z/SKILL.md", from_="z")
    port = Mixed(own, tea={"s/x/SKILL.md": skill("brew")}, sources={"z": skill("brew")})
    assert port.render().findings[0].problem == "tea://s/x/SKILL.md and z/SKILL.md are both skills with the name brew."


def test_a_rename_in_a_source_ends_a_collision_and_leaves_upstreams_references():
    both = {"upstream": {"kit/t/brew/SKILL.md": "/brew"}, "tea": {"s/brew/SKILL.md": "/brew tea:brew"}}
    assert [finding.advice for finding in Mixed(**both).render().findings] == [PREFIX]
    assert Mixed(delta("rename", "tea://s/brew", to="new"), **both).texts() == {
        "t/brew/SKILL.md": "/brew",
        "t/new/SKILL.md": skill("new") + "/new tea:new",
    }


def test_a_source_that_is_one_skill_is_renamed_by_its_root():
    rename = delta("rename", "tea://", to="new")
    port = Mixed(rename, tea={"SKILL.md": "/tea"}, folders=("",), mount={"tea://": "skills/tea"})
    assert port.texts()["skills/new/SKILL.md"] == skill("new") + "/new"


class Wider(Extending):
    def __init__(self, base, *deltas, more=("more",), **settings):
        super().__init__(base, *deltas, **{"format": 3} | settings)
        stated = json.loads(self["deltas/port.yaml"])
        stated["extends"]["paths"] = list(more)
        self["deltas/port.yaml"] = json.dumps(stated)

    def snapshot(self):
        return part_of(self.base.upstream, self.spec().upstream.paths)


def wide_base(*deltas, **files):
    upstream = {A: "one cup /brew\n", "kit/brew/SKILL.md": "", "more/b.md": "one pot\n", **files}
    return Memory(upstream, *deltas, sources={"own.md": "/brew"}, format=3).synced()


def test_the_bases_rules_reach_more_folders_and_its_counts_do_not():
    base = wide_base(
        delta("replace", "*/*.md", find="one", with_="two", count=1), delta("add", path="own.md", from_="own.md")
    )
    port = Wider(base, mount={"more": "m"}).synced()
    assert (port.texts()["m/b.md"], port.verify().findings) == ("two pot\n", ())
    assert (port.spec().upstream.paths, port.spec().upstream.key, port.spec().is_mixed) == (
        ("kit", "more"),
        "extends",
        True,
    )
    assert not Wider(base, more=()).spec().is_mixed
    assert "this use of paths came with format 3" in error_of(Wider(base, format=2).spec)


def test_a_rule_of_the_base_that_cannot_read_a_new_file_is_a_finding():
    base = wide_base(delta("frontmatter", "*/*.md", set={"a": "b"}), **{"more/b.md": "---\na: [\n---\n"})
    assert [(it.code, it.path) for it in Wider(base, mount={"more": "m"}).render().findings] == [
        ("stale-delta", "m/b.md")
    ]


def test_a_new_folder_cannot_repeat_a_skill_name_of_the_base():
    base = wide_base(**{"more/x/SKILL.md": skill("brew")})
    assert [(it.code, it.path) for it in Wider(base, mount={"more": "m"}).render().findings] == [
        ("collision", "m/x/SKILL.md")
    ]


def test_the_ports_rename_reaches_the_bases_own_files_and_the_bases_does_not():
    own, rename = delta("add", path="own.md", from_="own.md"), delta("rename", "kit/brew", to="new")
    for port, text in (
        (Wider(wide_base(own), rename, more=()), "/new"),
        (Wider(wide_base(own, rename), more=()), "/brew"),
    ):
        assert (port.texts()["own.md"], port.texts()["a.md"]) == (text, "one cup /new\n")


def test_a_port_cannot_reuse_the_name_of_a_source_of_the_base():
    base = Mixed().synced()
    port = Wider(base, more=())
    assert [(pin.name, pin.paths) for pin in Wider(base).spec().sources] == [("", ("kit", "more")), ("tea", ("s",))]
    assert list(port.spec().pins) == [""]
    port["deltas/port.yaml"] = json.dumps(
        json.loads(port["deltas/port.yaml"]) | {"sources": json.loads(base["deltas/port.yaml"])["sources"]}
    )
    assert (
        error_of(port.spec) == "ConfigError: The base has a source called tea too. Give the port's source another name."
    )
