"""A sync that passes gives a port whose clone verifies, or names what will stop it."""

import pytest

from tests.world import SCRIPT, Port, commit_all, git


@pytest.fixture(params=["in git", "before git init"])
def started(request, upstream, tmp_path):
    def start(files, **own):
        upstream.commit({f"kit/skills/{path}": text for path, text in files.items()})
        port = Port(tmp_path / "port")
        port.ok("init", "--upstream", upstream.path, "--output", "out", "--host", "none")
        for name, text in own.items():
            with open(port.root / f".{name}", "a") as stream:
                stream.write(text)
        if request.param == "in git":
            git(port.root, "init", "-q")
        return port

    return start


def clone_verifies(port):
    git(port.root, "init", "-q")
    commit_all(port.root)
    git(port.root, "clone", "-q", "-c", "core.autocrlf=true", ".", port.root.with_name("clone"))
    return Port(port.root.with_name("clone")).run("verify-sync").status == 0


@pytest.mark.parametrize(
    ("rule", "text", "harmless"),
    [
        ("text eol=crlf", "a\n", False),
        ("text eol=crlf", "a\r\n", True),
        ("eol=crlf", "a\n", True),
        ("text eol=lf", "a\r\n", False),
        ("text eol=lf", "a\n", True),
        ("text=auto", "a\n", False),
        ("text=auto", "a\0\n", True),
        ("text", "no newline", True),
        ("binary", "a\r\n", True),
        ("ident", "$Id$\n", False),
        ("ident", "a\n", True),
        ("diff=markdown", "a\n", True),
    ],
)
def test_upstreams_attributes_are_named_exactly_when_a_clone_would_fail(started, rule, text, harmless):
    port = started({".gitattributes": f"*.bat {rule}\n", "go.bat": text})
    named = [("git-attributes", "skills/.gitattributes"), ("git-attributes", "kit/skills/.gitattributes")]
    assert port.sync().noticed == port.sync().noticed == ([] if harmless else named)
    assert clone_verifies(port) == harmless


def test_a_file_that_upstream_ignores_is_named_until_it_is_committed(started):
    port = started({".gitignore": "*.log\n", "a.log": "A.\n"})
    assert port.sync().noticed == [("git-ignored", "skills/a.log"), ("git-ignored", "kit/skills/a.log")]
    git(port.root, "init", "-q")
    git(port.root, "add", "--force", "out", "vendor")
    assert port.sync().noticed == []
    assert clone_verifies(port)


def test_upstreams_rule_against_everything_is_named_too(started):
    port = started({".gitignore": "*\n"})
    (port.root / "deltas/port.yaml").write_text((port.root / "deltas/port.yaml").read_text().replace(": skills", ": ."))
    assert ("git-ignored", "rinse/rinse.sh") in port.sync().noticed


@pytest.mark.parametrize(
    ("rules", "named"),
    [("*.sh\n", [SCRIPT, f"kit/{SCRIPT}"]), ("/vendor/\n/out/\n*.sh\n", []), ("lock.json\n", ["baselines/lock.json"])],
)
def test_the_ports_own_rules_are_named_unless_they_keep_a_whole_folder_out(started, rules, named):
    assert started({}, gitignore=rules).sync().noticed == [("git-ignored", path) for path in named]


def test_the_ports_own_filter_is_named(started):
    assert started({}, gitattributes="*.sh filter=other\n").sync().noticed == [("git-attributes", ".gitattributes")]


def test_an_executable_is_named_where_git_cannot_see_modes(port):
    git(port.root, "init", "-q")
    git(port.root, "config", "core.fileMode", "false")
    assert port.sync().noticed == [("git-attributes", SCRIPT), ("git-attributes", f"kit/{SCRIPT}")]
    assert not clone_verifies(port)
