"""Upstreams that break vendoring tools."""

import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pstack_sync._adapters.git.process import _without_secrets
from pstack_sync._values import limits
from tests.world import BREW, RINSE, SCRIPT, delta, git, tree_of


def git_setting(monkeypatch, **settings):
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for index, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{index}", key.replace("_", "."))
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{index}", value)


def test_attributes_filters_and_autocrlf_change_no_byte_and_run_nothing(port, monkeypatch, tmp_path):
    git_setting(monkeypatch, core_autocrlf="true", filter_mine_smudge=f"touch {tmp_path}/ran")
    rules = "a.md eol=crlf\nb.md export-ignore\nc.md export-subst\nd.md filter=mine\n"
    names = ("a.md", "b.md", "c.md", "d.md")
    port.advance({".gitattributes": rules} | {f"kit/skills/{name}": "$Format:%H$\nText.\n" for name in names})
    port.sync()
    assert [port.out(f"skills/{name}").read_bytes() for name in names] == [b"$Format:%H$\nText.\n"] * 4
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("deltas", [[], [delta("replace", f"kit/{SCRIPT}", find="rinsed", with_="clean")]])
def test_an_executable_stays_one_and_losing_the_bit_is_a_finding(port, deltas):
    port.declare(*deltas)
    port.sync()
    assert subprocess.check_output([port.out(SCRIPT)]) == (b"clean\n" if deltas else b"rinsed\n")
    port.out(SCRIPT).chmod(0o644)
    assert port.run("verify-sync").found == [("mode", SCRIPT)]


@pytest.mark.parametrize(
    "name", ["café.md", "two words.md", "-rf", "a\nb.md", 'q"uote\\.md', "[x]*.md", "caf\udce9.md"]
)
def test_an_odd_name_is_synced_under_that_name(port, name):
    port.advance({f"kit/skills/{name}": "Old.\n"})
    port.declare(delta("replace", "**", find="Old", with_="New"))
    port.sync()
    assert port.out(f"skills/{name}").read_text() == "New.\n"
    assert port.text("parity-report", "--output", "r.html").status == 0


def test_latin_1_and_binary_pass_through_a_deltas_glob(port):
    files = {"latin.md": b"caf\xe9 water\n", "binary.md": b"\0water"}
    port.advance({f"kit/skills/{name}": data for name, data in files.items()})
    port.declare(delta("replace", "**/*.md", find="water", with_="tea"))
    port.sync()
    assert {name: port.out(f"skills/{name}").read_bytes() for name in files} == files


def test_a_symlink_is_kept_and_never_followed(port):
    port.advance({"kit/skills/link.md": ("rinse/SKILL.md", "120000")})
    port.declare(delta("replace", "**", find="rinse", with_="wash"))
    port.sync()
    assert os.readlink(port.out("skills/link.md")) == "rinse/SKILL.md"


@pytest.mark.parametrize("target", ["../../outside", "/somewhere", "up/../x", "link"])
def test_a_symlink_that_leaves_the_output_is_refused_unless_excluded(port, target):
    port.advance({"kit/skills/link": (target, "120000"), "kit/skills/up": ("..", "120000")})
    assert "kit/skills/link is a symlink that leads out" in port.refuses(2, "sync-upstream").err
    port.declare(delta("exclude", "kit/skills/link"))
    port.sync()


@pytest.mark.parametrize("name", [b"..", b".git", b".GIT", b"a/../../b"])
def test_a_crafted_tree_cannot_write_outside_the_port(port, name):
    def tree(mode, entry, oid):
        data = b"%s %s\0%s" % (mode, entry, bytes.fromhex(oid))
        return git(port.upstream.path, "hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=data)

    inner = tree(b"100644", b"planted", git(port.upstream.path, "rev-parse", "main:elsewhere.txt"))
    root = tree(b"40000", b"kit", tree(b"40000", b"skills", tree(b"40000", name, inner)))
    rev = git(port.upstream.path, "commit-tree", "-m", "Crafted", root)
    git(port.upstream.path, "update-ref", "refs/heads/crafted", rev)
    port.configure(rev=rev)
    assert "unsafe to write" in port.refuses(2, "sync-upstream").err
    assert not list(port.root.parent.rglob("planted"))


def test_a_submodule_and_an_lfs_pointer_are_named(port):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    port.advance({"kit/skills/sub": ("1" * 40, "160000"), "kit/skills/big.png": pointer})
    assert port.sync().noticed == [("submodule", "kit/skills/sub"), ("lfs-pointer", "kit/skills/big.png")]


@pytest.mark.parametrize("other", ["brew/skill.md", "brew", "brew/SKILL.md/inner"])
def test_paths_that_differ_only_in_case_or_type_collide(port, other):
    port.advance({f"kit/more/{other}": "Other.\n"})
    port.configure(mount={"kit/skills": "skills", "kit/more": "skills"})
    assert [code for code, _ in port.refuses(1, "sync-upstream").found] == ["collision"]


def test_a_file_that_upstreams_gitignore_hides_is_named(port):
    git(port.root, "init", "-q")
    port.advance({"kit/skills/.gitignore": "*.sh\n"})
    assert ("git-ignored", SCRIPT) in port.sync().noticed


def test_a_server_that_serves_no_commit_by_id_still_syncs(cache, port, monkeypatch):
    port.upstream.commit({"later.txt": "Later.\n"})
    git_setting(monkeypatch, protocol_version="0")
    assert port.sync().json["counts"]["identical"] == 3


def force_push(port):
    port.upstream.head = None
    git(port.upstream.path, "update-ref", "-d", "refs/heads/main")
    port.upstream.commit({f"kit/{BREW}": "Rewritten.\n"})
    git(port.upstream.path, "gc", "-q", "--prune=now")


def test_after_a_force_push_a_snapshot_still_works_and_without_one_the_pin_can_move(cache, synced):
    force_push(synced)
    shutil.rmtree(cache)
    synced.declare(delta("exclude", f"kit/{RINSE}"))
    synced.sync()
    shutil.rmtree(synced.root / "vendor")
    assert "force-push" in synced.refuses(2, "sync-upstream").err
    synced.declare()
    synced.ok("update")
    assert tree_of(synced.out()) == {BREW: (b"Rewritten.\n", False)}


@pytest.fixture
def unauthorized(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/repository"
        server.shutdown()


def test_a_server_that_wants_a_password_is_refused_without_a_prompt(port, unauthorized, monkeypatch, tmp_path):
    (tmp_path / "ask").write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    (tmp_path / "ask").chmod(0o755)
    monkeypatch.setenv("SSH_ASKPASS", str(tmp_path / "ask"))
    port.configure(url=f"http://{unauthorized}")
    assert "could not read Username" in port.refuses(2, "sync-upstream").err
    assert not (tmp_path / "asked").exists()


def test_an_ssh_command_that_blocks_is_given_up(port, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ssh")
    monkeypatch.setenv("GIT_SSH_COMMAND", "sleep 600 #")
    monkeypatch.setenv("PSTACK_SYNC_TIMEOUT", "0.5")
    port.configure(url="ssh://host.invalid/repository")
    assert "timed out" in port.refuses(2, "sync-upstream").err


def test_credentials_are_in_no_error(cache, port, unauthorized):
    ran = port.refuses(2, "sync-upstream", "--upstream", f"http://me:s3cret@{unauthorized}")
    assert unauthorized in ran.err
    assert "s3cret" not in ran.err + ran.out + str(tree_of(cache))


def test_nor_is_a_part_of_a_password_that_git_quotes_alone():
    said = _without_secrets("fatal: Could not resolve host: Pelican7", "https://Pelican7/x@host.invalid/kit")
    assert said == "fatal: Could not resolve host: ***"


def test_credentials_are_in_no_output_lock_report_or_cache(cache, port, monkeypatch):
    url = "https://me:s3cret@host.invalid/kit"
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", f"'url.{port.upstream.path}.insteadOf={url}'")
    port.configure(url=url)
    port.write("deltas/files/source.txt", "{{ url }}")
    port.declare(delta("add", path="source.txt", from_="files/source.txt", template=True))
    said = [port.sync().out, port.ok("update").out]
    said += [port.text("parity-report", "--format", name).out for name in ("md", "html", "json")]
    assert port.out("source.txt").read_text() == "https://host.invalid/kit"
    assert "s3cret" not in str([said, tree_of(cache), tree_of(port.root, skip=("deltas",))])


@pytest.mark.parametrize("url", ["--upload-pack=touch ran", "ext::sh -c touch% ran", "ssh://-oProxyCommand=x/y"])
def test_a_url_that_git_would_run_is_refused(port, url):
    assert "is refused" in port.refuses(2, "sync-upstream", f"--upstream={url}").err
    port.configure(url=url)
    assert "deltas/port.yaml:" in port.refuses(2, "sync-upstream").err


def test_a_rev_that_starts_with_a_dash_is_refused(synced):
    assert "is refused" in synced.text("update", "--", "--output=x").err
    synced.configure(rev="-" + "a" * 39)
    assert "40 hex digits" in synced.refuses(2, "sync-upstream").err


@pytest.mark.parametrize("damaged", ["*/repository/**/*", "*/repository/objects/pack/*.pack", "*/repository/HEAD"])
def test_a_damaged_cache_is_rebuilt(cache, synced, damaged):
    files = [path for path in cache.glob(damaged) if path.is_file()]
    assert files
    for path in files:
        data = path.read_bytes()
        path.unlink()
        path.write_bytes(data[: len(data) // 8])
    shutil.rmtree(synced.root / "vendor")
    synced.sync("--locked")


@pytest.mark.parametrize(
    ("limit", "value"), [("FILE_BYTES", 5000), ("TREE_BYTES", 5000), ("FILES", 6), ("FOLDER_DEPTH", 1)]
)
def test_an_upstream_past_a_limit_is_refused(port, monkeypatch, limit, value):
    port.advance({"kit/skills/big.md": "x" * 6000})
    monkeypatch.setattr(limits, limit, value)
    assert f"over the limit of {value:,}" in port.refuses(2, "sync-upstream").err
