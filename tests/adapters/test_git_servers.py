"""Private and slow upstreams, on loopback: the timeout is for a dead line, and for nothing else."""

import base64
import os
import re
import subprocess
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.world import BREW, PROGRAM, git


class Plain(SimpleHTTPRequestHandler):
    """Git's dumb protocol, which reports no progress."""

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        if self.server.password and self.headers["Authorization"] != f"Basic {self.server.password}":
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()
        elif not self.server.dead:
            super().do_GET()
        else:
            self.server.over.wait()

    def copyfile(self, source, target):
        while data := source.read(100):
            time.sleep(self.server.pause * self.path.endswith(".pack"))
            target.write(data)


@pytest.fixture
def server(cache, port, monkeypatch):
    git(port.upstream.path, "repack", "-qad")
    git(port.upstream.path, "update-server-info")
    settings = {"GIT_ALLOW_PROTOCOL": "http", "no_proxy": "*", "PSTACK_SYNC_TIMEOUT": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    for name, value in (settings | {"GIT_CONFIG_GLOBAL": os.devnull}).items():
        monkeypatch.setenv(name, value)
    for name in ("GIT_ASKPASS", "SSH_ASKPASS", "GIT_TERMINAL_PROMPT"):
        monkeypatch.delenv(name, raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Plain, directory=port.upstream.path)) as server:
        server.password, server.pause, server.dead, server.over = "", 0, False, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        port.configure(url=f"http://127.0.0.1:{server.server_port}/")
        yield server
        server.over.set()
        server.shutdown()


def askpass(monkeypatch, folder, answer):
    """It takes longer than the timeout the first time, as a person would."""
    script = f"[ -e {folder}/asked ] || sleep 1.5; echo x >> {folder}/asked; echo {answer}"
    (folder / "askpass").write_text(f"#!/bin/sh\n{script}\n")
    (folder / "askpass").chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(folder / "askpass"))


def test_a_slow_download_is_waited_for(server, port):
    server.pause = 0.3
    assert port.sync().json["counts"]["identical"] == 3


def test_a_server_that_sends_nothing_is_given_up(server, port):
    server.dead = True
    assert "timed out" in port.refuses(2, "sync-upstream").err


def test_a_slow_askpass_program_opens_a_private_upstream(server, port, monkeypatch, tmp_path):
    server.password = base64.b64encode(b"open:open").decode()
    askpass(monkeypatch, tmp_path, "open")
    assert port.sync().json["counts"]["identical"] == 3


def test_a_wrong_password_is_asked_for_once(server, port, monkeypatch, tmp_path):
    server.password = "another"
    askpass(monkeypatch, tmp_path, "wrong")
    assert "your credentials" in port.refuses(2, "sync-upstream").err
    assert (tmp_path / "asked").read_text() == "x\nx\n"  # the name and the password


def test_a_person_may_take_their_time_at_gits_prompt(server, port):
    server.password = base64.b64encode(b"open:open").decode()
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        [*PROGRAM, "sync-upstream"], cwd=port.root, preexec_fn=lambda: os.login_tty(terminal)
    ) as command:
        os.close(terminal)
        asked, shown = [], b""
        with suppress(OSError):  # how Linux says that the command has ended
            while data := os.read(keyboard, 1000):
                if prompt := re.search(rb"(Username|Password) for .*: ", shown := shown + data):
                    time.sleep(0 if asked else 1.5)
                    asked, shown = [*asked, prompt[1]], b""
                    os.write(keyboard, b"open\n")
    os.close(keyboard)
    assert (command.returncode, port.out(BREW).exists()) == (0, True)
    assert asked == [b"Username", b"Password"] * 2  # this protocol refuses the first, shallow fetch


def test_a_person_may_take_their_time_at_sshs_prompt(cache, port, monkeypatch):
    ssh = f"sh -c 'echo A banner >&2; read answer < /dev/tty; exec git upload-pack {port.upstream.path}' --"
    settings = {"GIT_ALLOW_PROTOCOL": "ssh", "GIT_SSH_COMMAND": ssh, "GIT_SSH_VARIANT": "simple"}
    port.configure(url="ssh://host.invalid/kit")
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        [*PROGRAM, "sync-upstream"],
        cwd=port.root,
        env=os.environ | settings | {"PSTACK_SYNC_TIMEOUT": "0.2"},
        preexec_fn=lambda: os.login_tty(terminal),
    ) as command:
        assert b"banner" in os.read(keyboard, 1000)
        time.sleep(1)
        os.write(keyboard, b"yes\n" * 3)
    os.close(keyboard)
    os.close(terminal)
    assert (command.returncode, port.out(BREW).exists()) == (0, True)
