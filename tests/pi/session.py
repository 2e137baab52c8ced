"""The real Pi in a scratch home, talking to the scripted model."""

import contextlib
import json
import os
import pty
import re
import signal
import subprocess
import termios
import threading
import time
from pathlib import Path

from pstack_sync._adapters.hosts.pi.program import scratch_environment
from tests.pi.standin import StandIn

PATIENCE = 120


def wait_for(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen."
        time.sleep(0.02)
    return found


class Session(StandIn):
    def __init__(self, home, modules, *packages, agent_folder=None):
        super().__init__()
        self.home, self.executable = home, str(modules / ".bin/pi")
        self.work = home / "work"
        self.work.mkdir(parents=True)
        self.environment = scratch_environment(str(home))
        self.agent_folder = agent_folder or home / ".pi/agent"
        if agent_folder:
            self.environment["PI_CODING_AGENT_DIR"] = str(agent_folder)
        # Pi keeps compiled code under TMPDIR. Homes that lie side by side share it.
        for cache in ("node-compile-cache", "jiti"):
            (home.parent / cache).mkdir(exist_ok=True)
            (home / cache).symlink_to(home.parent / cache)
        self.save("models.json", {"providers": {"standin": self.provider()}})
        self.save("settings.json", {"packages": [str(package) for package in packages]})
        self._open = []

    def save(self, path, content):
        """Writes a file in Pi's agent folder."""
        (self.agent_folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.agent_folder / path).write_text(content if isinstance(content, str) else json.dumps(content))

    def configure(self, **settings):
        self.save("settings.json", json.loads((self.agent_folder / "settings.json").read_text()) | settings)

    def pi(self, *arguments):
        done = subprocess.run(
            [self.executable, *arguments],
            cwd=self.work,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        assert done.returncode == 0, done.stderr
        return done

    def ask(self, *arguments):
        """The requests that one `pi -p` run made, its children's among them."""
        self.requests.clear()
        self.done = self.pi("--model", "standin/parent", "-p", *arguments)
        return list(self.requests)

    def tell(self, *commands):
        """What commands print in `pi -p`. They must not reach the model."""
        assert self.ask(*commands) == []
        return self.done.stderr

    def open(self, *arguments, answers=()):
        self._open.append(Window(self, arguments, answers))
        return self._open[-1]

    def terminal(self):
        self._open.append(Terminal(self))
        return self._open[-1]

    def processes(self):
        """The command line of each process that has this session's home, by its id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"HOME={self.home}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                    found[int(folder.name)] = (folder / "cmdline").read_text()
        return found

    def close(self):
        """Quits every Pi, and fails the test if a process outlasts that."""
        try:
            for window in self._open:
                window.close()
            with contextlib.suppress(AssertionError):
                wait_for(lambda: not self.processes(), 30)
            assert self.processes() == {}
        finally:
            for process in self.processes():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            super().close()


class Terminal:
    """Pi in a real terminal."""

    def __init__(self, session):
        self._keyboard, screen = pty.openpty()
        termios.tcsetwinsize(screen, (50, 300))
        self._process = subprocess.Popen(
            [session.executable, "--model", "standin/parent"],
            cwd=session.work,
            env=session.environment | {"TERM": "xterm"},
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
        )
        os.close(screen)
        self._output = b""
        threading.Thread(target=self._read, daemon=True).start()
        self.expect("[Extensions]")

    def _read(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self._keyboard, 65536):
                self._output += chunk

    @property
    def text(self):
        """What was drawn since the last keys."""
        return re.sub(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]_].*?\x07)", "", self._output.decode(errors="replace"))

    def expect(self, text):
        with contextlib.suppress(AssertionError):
            wait_for(lambda: text in self.text, 60)
        assert text in self.text

    def press(self, keys, expected):
        self._output = b""
        os.write(self._keyboard, keys.encode())
        self.expect(expected)

    def type(self, line, expected):
        self.press(line, line)
        self.press("\r", expected)

    def close(self):
        self._process.terminate()
        self._process.wait(PATIENCE)
        os.close(self._keyboard)


class Window:
    """Pi with a UI, over RPC. `answers` are for its dialogs in turn: text, a yes or no, or None to cancel."""

    def __init__(self, session, arguments, answers):
        self.events, self.answers, self._sent = [], list(answers), 0
        self._process = subprocess.Popen(
            [session.executable, "--model", "standin/parent", "--mode", "rpc", *arguments],
            cwd=session.work,
            env=session.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _write(self, message):
        self._process.stdin.write(json.dumps(message) + "\n")
        self._process.stdin.flush()

    def _read(self):
        for event in map(json.loads, self._process.stdout):
            self.events.append(event)
            if event.get("method") in ("select", "confirm", "input") and self.answers:
                self._write({"type": "extension_ui_response", "id": event["id"]} | self._response(event))

    def _response(self, dialog):
        answer = self.answers.pop(0)
        if answer is None or isinstance(answer, bool):
            return {"cancelled": True} if answer is None else {"confirmed": answer}
        return {"value": next((option for option in dialog.get("options", ()) if answer in option), answer)}

    def send(self, kind, **fields):
        self._sent += 1
        self._write({"type": kind, "id": (name := f"request-{self._sent}")} | fields)
        response = wait_for(lambda: next((event for event in self.events if event.get("id") == name), None))
        assert response["success"], response
        return response.get("data")

    def type(self, text):
        self.send("prompt", message=text, streamingBehavior="followUp")

    def runs(self):
        return sum(event["type"] == "agent_settled" for event in self.events)

    def ask(self, text):
        """Types it, and waits until the run that follows has ended."""
        before = self.runs()
        self.type(text)
        wait_for(lambda: self.runs() > before)

    def shown(self, method):
        return [event for event in self.events if event.get("method") == method]

    @property
    def notices(self):
        return "\n".join(event["message"] for event in self.shown("notify"))

    def kill(self):
        self._process.kill()

    def close(self):
        if not self._process.stdin.closed:
            self._process.stdin.close()
            self._process.wait(PATIENCE)
            self._reader.join()
            self._process.stdout.close()
            assert [event for event in self.events if event["type"] == "extension_error"] == []
