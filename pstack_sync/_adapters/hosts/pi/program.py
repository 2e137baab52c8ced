"""The real Pi, loading one package in a scratch home, offline."""

import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pstack_sync._adapters.hosts.pi.install import find_install
from pstack_sync._values.errors import ConfigError, LimitError, PortError

_SECONDS = 120
# The CLI prints no skill diagnostics, so ask the loader that it uses.
_LOADER = """
import { pathToFileURL } from "node:url";
const { DefaultResourceLoader, getAgentDir } = await import(pathToFileURL(process.argv[1]));
const loader = new DefaultResourceLoader({ cwd: process.cwd(), agentDir: getAgentDir() });
await loader.reload();
const { skills, diagnostics } = loader.getSkills();
const { extensions = [], errors: failures } = loader.getExtensions();
const errors = failures.map(({ path, error }) => ({ path, message: String(error) }));
const commands = extensions.flatMap((extension) => [...extension.commands.keys()]);
const answer = JSON.stringify({ skills, diagnostics: [...diagnostics, ...errors], errors, commands });
process.stdout.write("\\n" + answer, () => process.exit(0));
"""


@dataclass(frozen=True)
class Loaded:
    skills: Mapping[str, tuple[str, bool]]
    """Each skill file's name, and whether the model sees it."""
    diagnostics: Sequence[tuple[str | None, str]]
    agents: frozenset[str] | None
    """None without pi-subagents."""
    broken: Collection[str | None] = ()
    """The extensions that failed to load."""


class Pi:
    def __init__(self, executable: str, subagents: Path | None = None) -> None:
        self._install = find_install(executable)
        self._command = (self._install.node, self._install.script)
        if subagents and not (subagents / "package.json").is_file():
            raise ConfigError(f"--subagents {subagents} has no package.json. Name the folder of pi-subagents.")
        beside = [*Path(self._install.script).parents, Path.home() / ".pi/agent/npm/node_modules"]
        self.subagents = subagents or next(
            (at / "pi-subagents" for at in beside if (at / "pi-subagents").is_dir()), None
        )

    def load(self, package: Path, bare: bool = False) -> Loaded:
        """A `bare` folder of skills cannot be installed, so the settings name it."""
        package = package.resolve()

        def inside(path: str | None) -> str | None:
            return Path(path).relative_to(package).as_posix() if path and Path(path).is_relative_to(package) else None

        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
            if bare:
                Path(home, ".pi/agent").mkdir(parents=True)
                Path(home, ".pi/agent/settings.json").write_text(json.dumps({"skills": [str(package)]}))
            else:
                _run(home, *self._command, "install", str(package))
            printed = _run(home, self._install.node, "--input-type=module", "-e", _LOADER, self._install.library)
            answer = json.loads(printed.split("\n")[-1])
            skills = {
                path: (skill["name"], not skill["disableModelInvocation"])
                for skill in answer["skills"]
                if (path := inside(skill["filePath"]))
            }
            diagnostics = [(inside(item.get("path")), item["message"]) for item in answer["diagnostics"]]
            # Pi does not start at all while an extension fails to load.
            broken = [inside(item["path"]) for item in answer["errors"]]
            agents = frozenset() if broken else self._agents(home, bundled="subagents-models" in answer["commands"])
            return Loaded(skills, diagnostics, agents, broken)

    def _agents(self, home: str, bundled: bool) -> frozenset[str] | None:
        """If the package has pi-subagents `bundled`, a second copy would keep Pi from starting."""
        if not bundled:
            if self.subagents is None:
                return None
            _run(home, *self._command, "install", str(self.subagents.resolve()))
        command = [*self._command, "--mode", "rpc", "--no-session"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=home, env=scratch_environment(home), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as process:
            assert process.stdin and process.stdout
            watchdog = threading.Timer(_SECONDS, process.kill)
            watchdog.start()
            try:
                process.stdin.write(b'{"type": "prompt", "message": "/subagents-models"}\n')
                process.stdin.flush()
                for line in process.stdout:
                    if b'"message_end"' in line and b"source:" in line:
                        listing = json.loads(line)["message"]["content"]
                        return frozenset(re.findall(r"^(\S.*)\n  model:", listing, re.M))
            finally:
                watchdog.cancel()
                process.kill()
        raise PortError("pi-subagents did not list its agents. Check that it works with this Pi.")


def scratch_environment(home: str) -> dict[str, str]:
    """No credentials and no settings of the user's."""
    return {
        "PATH": os.environ.get("PATH", ""),
        "HOME": home,
        "TMPDIR": home,
        "PI_OFFLINE": "1",
        "PI_SKIP_VERSION_CHECK": "1",
    }


def _run(home: str, *command: str) -> str:
    try:
        done = subprocess.run(
            command,
            cwd=home,
            env=scratch_environment(home),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"Pi did not answer within {_SECONDS} s. Check that it starts.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:]
        raise PortError(f"Pi failed: {cause}. It needs Node 22.19 or newer.")
    return done.stdout.decode(errors="replace")
