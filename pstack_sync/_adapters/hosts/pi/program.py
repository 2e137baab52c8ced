"""The real Pi: find its installation, load a package offline in a scratch home, and compare the result."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._adapters.hosts.pi.manifest import MANIFEST
from pstack_sync._values.errors import ConfigError, LimitError, PortError
from pstack_sync._values.findings import Code

_PROBE_SECONDS = 30
# Node runs this before any script. A launcher may start others first, such as a check of the version.
_PROBE = """
const fs = require("node:fs"), path = require("node:path");
const script = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : path.sep;
for (let at = path.dirname(script); at !== path.dirname(at); at = path.dirname(at)) {
  const library = path.join(at, "dist", "index.js"), manifest = path.join(at, "package.json");
  if (fs.existsSync(library) && fs.existsSync(manifest) && /pi-coding-agent$/.test(require(manifest).name)) {
    fs.writeFileSync(path.join(__dirname, "answer"), JSON.stringify([process.execPath, script, library]));
    process.exit(0);
  }
}
"""


class Install(NamedTuple):
    node: str
    script: str
    library: str


def find_install(executable: str) -> Install:
    """Find Pi's code behind a launcher.

    The launcher gets the user's environment, and Pi is stopped before Pi starts.
    """
    found = shutil.which(executable)
    if found is None:
        raise ConfigError(f"--pi {executable}: there is no such program. Name Pi's executable.")
    with tempfile.TemporaryDirectory() as scratch:
        probe, said = Path(scratch, "probe.cjs"), b""
        probe.write_text(_PROBE)
        environment = os.environ | {"NODE_OPTIONS": f"--require {json.dumps(str(probe), ensure_ascii=False)}"}
        with suppress(subprocess.TimeoutExpired, FileNotFoundError):
            said = subprocess.run(
                [found, "--version"],
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_PROBE_SECONDS,
            ).stderr
            return Install(*json.loads(Path(scratch, "answer").read_bytes()))
    cause = said.decode(errors="replace").strip()[-300:]
    raise ConfigError(
        f"--pi {executable} does not start Pi on Node{f' ({cause})' if cause else ''}. "
        "Name the pi of the installer, of npm or of pnpm."
    )


_LOAD_SECONDS = 120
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
        """Have Pi load a package. A `bare` folder of skills cannot be installed, so the settings name the folder."""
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
        """List the agents. If the package has pi-subagents `bundled`, a second copy would keep Pi from starting."""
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
            watchdog = threading.Timer(_LOAD_SECONDS, process.kill)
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
    """Return an environment without the user's credentials and settings."""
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
            timeout=_LOAD_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise LimitError(f"Pi did not answer within {_LOAD_SECONDS} s. Check that it starts.") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip()[-300:]
        raise PortError(f"Pi failed: {cause}. It needs Node 22.19 or newer.")
    return done.stdout.decode(errors="replace")


def compare_with_loaded(package: Package, pi: Pi, skills: Sequence[Skill], agents: Sequence[Agent]) -> None:
    loaded = pi.load(package.root, package.bare)
    for path, message in loaded.diagnostics:
        lost = path in loaded.broken or (f"/{path}".endswith("/SKILL.md") and path not in loaded.skills)
        (package.fault if lost else package.note)(Code.PI_LOAD, path or MANIFEST, f"Pi reports: {message}")
    expected = {skill.path: (skill.name, skill.visible) for skill in skills if skill.loaded}
    for path in sorted({*expected, *loaded.skills}):
        if expected.get(path) != loaded.skills.get(path):
            message = f"Expected {_described(expected.get(path))}, and Pi loaded {_described(loaded.skills.get(path))}."
            (package.fault if path in expected else package.note)(Code.PI_LOAD, path, message)
    if loaded.agents is None:
        if agents:
            message = "Agents were not loaded: pi-subagents was not found. Name its folder with --subagents."
            package.note(Code.UNCHECKED, None, message)
        return
    for agent in agents:
        if agent.loaded and agent.name not in loaded.agents:
            package.fault(Code.PI_LOAD, agent.path, f"pi-subagents did not load the agent {agent.name}.")


def _described(skill: tuple[str, bool] | None) -> str:
    return f"the {'visible' if skill[1] else 'hidden'} skill {skill[0]}" if skill else "no skill"
