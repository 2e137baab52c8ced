"""Where Pi's code is, and which Node runs it, behind whatever starts it: npm's link, pnpm's shim or the installer's."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pstack_sync._values.errors import ConfigError

_SECONDS = 30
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
    """The launcher gets the user's own environment, which it may need. Pi itself is stopped before it starts."""
    found = shutil.which(executable)
    if found is None:
        raise ConfigError(f"--pi {executable}: there is no such program. Name Pi's executable.")
    with tempfile.TemporaryDirectory() as scratch:
        probe, said = Path(scratch, "probe.cjs"), b""
        probe.write_text(_PROBE)
        environment = os.environ | {"NODE_OPTIONS": f"--require {json.dumps(str(probe), ensure_ascii=False)}"}
        with suppress(subprocess.TimeoutExpired, FileNotFoundError):
            said = subprocess.run(
                [found, "--version"], env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
            ).stderr
            return Install(*json.loads(Path(scratch, "answer").read_bytes()))
    cause = said.decode(errors="replace").strip()[-300:]
    raise ConfigError(
        f"--pi {executable} does not start Pi on Node{f' ({cause})' * bool(cause)}. "
        "Name the pi of the installer, of npm or of pnpm."
    )
