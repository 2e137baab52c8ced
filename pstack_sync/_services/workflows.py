"""The GitHub workflows of a port, and where they install this tool from."""

import json
import re
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from pstack_sync._adapters.git.objects import commit_of
from pstack_sync._adapters.git.upstream import remote_of
from pstack_sync._services.scaffold import template
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding
from pstack_sync._values.hosts import NO_HOST
from pstack_sync._values.urls import redact

_NAMES = ("check", "update", "release")
_DISTRIBUTION = "pstack-sync"


def workflows(host: str, package: str) -> dict[str, File]:
    """Return the files. The source stands in each, since a pull request from a fork gets no repository variables."""
    files = {}
    for name in _NAMES:
        text = template(f"workflows/{name}.yml").replace("SOURCE_OF_THE_PACKAGE", package)
        text = text if host != NO_HOST else re.sub(r".*pstack-sync doctor.*\n", "", text)
        files[f".github/workflows/port-{name}.yml"] = File(text.encode())
    return files


def package_source(typed: str | None) -> tuple[str, Finding]:
    """Return what pip is to install, and a notice that names it. The default is the source of this installation."""
    source = _installed_from() if typed is None else typed
    url = re.sub(
        r"^git\+|@[\w.-]+$|(?:@[\w.-]+)?#(?:egg|subdirectory)=[\w./-]+$", "", source
    )  # without pip's own parts
    # The source stands in an expression of GitHub's, in a plain YAML value.
    if not re.fullmatch(r"(?!-)[\w+@:/.=#&%~,<>!\[\]-]+", source) or redact(url) != url:
        raise ConfigError(
            f"The workflows cannot install {redact(url) or 'nothing'}. "
            "Give --package a source for pip with no space, quote or credential, such as git+URL@COMMIT."
        )
    message = f"The workflows install {source}."
    if "file:" in source:
        message += " GitHub cannot reach that. Write a source such as git+URL@COMMIT in its place, as --package does."
    return source, Finding(Code.URL, None, message)


def _installed_from() -> str:
    """Read what the installer recorded, by PEP 610. Without that record, the package came from an index."""
    try:
        installed = distribution(_DISTRIBUTION)
    except PackageNotFoundError:
        raise ConfigError("pstack-sync is not installed, so its source is unknown. Give --package.") from None
    if (text := installed.read_text("direct_url.json")) is None:
        return f"{_DISTRIBUTION}=={installed.version}"
    record = json.loads(text)
    url: str = redact(record["url"])
    if vcs := record.get("vcs_info"):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    checkout = url2pathname(urlsplit(url).path)
    if "dir_info" in record and (Path(checkout) / ".git").exists() and (remote := remote_of(checkout)):
        remote = remote if "://" in remote else f"ssh://{remote.replace(':', '/', 1)}"  # pip needs a scheme
        return f"git+{redact(remote)}@{commit_of(Path(checkout), 'HEAD')}"
    return url
