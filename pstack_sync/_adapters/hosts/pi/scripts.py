"""Scripts that a skill has the model start, and that would not start."""

import posixpath
import re
from collections.abc import Sequence

from pstack_sync._adapters.hosts.package import Package, Skill
from pstack_sync._core.piisms import readable
from pstack_sync._text.markdown import fenced_blocks
from pstack_sync._values import paths
from pstack_sync._values.files import Mode
from pstack_sync._values.findings import Code

_FOLDERS = r"""["']?(?:[^\s`"']{0,200}/)?"""
_RUN = r"(?i:\b(?:run|execute|call|start|invoke|launch|with|use)\b[^.`\n]{0,40})"
_SHELLS = ("", "bash", "console", "sh", "shell", "zsh")


def check_scripts(package: Package, skills: Sequence[Skill]) -> None:
    """One in a skill's folder that no text starts is a notice: another script may start it."""
    texts = {path: readable(package.files[path]) or "" for path in package.checked or ()}
    homes = [posixpath.dirname(skill.path) for skill in skills]
    for path, file in package.files.items():
        if not file.data.startswith(b"#!/"):
            continue
        if file.mode is Mode.FILE:
            message = "This script is not executable. Run chmod +x, or add a chmod delta."
        elif file.data.partition(b"\n")[0].endswith(b"\r"):
            message = "This script has CRLF line endings, so it cannot start. Save it with LF."
        else:
            continue
        name, home = posixpath.basename(path), max((it for it in homes if paths.within(path, it)), default=None)
        # From another skill or an agent, only its path names it.
        naming = [
            it for at, it in texts.items() if (name if home is not None and paths.within(at, home) else path) in it
        ]
        if any(_starts(text, name) for text in naming):
            package.fault(Code.MODE, path, message, 1)
        elif home is not None and not naming:
            package.note(Code.MODE, path, message, 1)


def _starts(text: str, name: str) -> bool:
    """Whether it stands where a shell takes a program, and not after an interpreter or as a file to read."""
    script = rf"{_FOLDERS}{re.escape(name)}[\"']?(?![\w/.-])"
    command = rf"(?m)(?:^\s*(?:\$ )?|[;&|] +|\$\()(?:\w+=\S+ )*{script}(?! {{2,}}[^-\s])"
    inline = rf"{_RUN}`{script}|`{script} [^`]|`(?=\./){script}"
    blocks = [text[start:end] for language, start, end in fenced_blocks(text) if language in _SHELLS]
    interpreted = re.search(rf"\b(?:bash|bun|deno|node|perl|python3?|ruby|sh|tsx|uv run) {script}", text)
    return bool(not interpreted and re.search(inline, text)) or any(re.search(command, block) for block in blocks)
