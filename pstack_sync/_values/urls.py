"""What makes a URL unfit to show or to hand to git."""

import re

from pstack_sync._values.errors import ConfigError

# Over ssh a bare user name, as in ssh://git@host, is part of the address and no secret.
_CREDENTIALS = re.compile(r"(?<=://)(?:(?<!ssh://)[^/\s]*|[^/\s]*:[^/\s]*)@")


def redact(text: str) -> str:
    return _CREDENTIALS.sub("", text)


def is_local(url: str) -> bool:
    """Tell whether a URL is a local path. By git's rule, a colon before any slash makes a URL remote."""
    return not re.match(r"[^/\\]{2,}:", url)


def refuse_unsafe_url(url: str, where: str = "") -> None:
    if re.match(r"-|[\w+.-]+::|ext:|\w+://-", url) or "\0" in url:
        raise ConfigError(
            f"{where}The upstream {redact(url)} is refused: git would take it as an option or a command. "
            "Use an https, ssh or file URL, or a path."
        )
