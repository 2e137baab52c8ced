"""What makes a URL unfit to show or to hand to git."""

import re

from pstack_sync._values.errors import ConfigError

# A password may hold any character, so a URL runs to the next space, or past a space to the @ after `user:`.
_URL = r"(?i)\b([a-z][\w+.-]{0,20}://)((?:[^\s/:@]+:(?!\d+\W)[^\n/@]*@)?\S*)"
_LIKE_SCP = r"(?<!\S)(['\"]?)[\w.-]+:(?!//)\S+@(?=[\w.-]+:)"
_PORT = r"(?::\d+)?(?:[/?#]|['\"):,.]*$)"
# `bob.smith:12/7@example.com/x` starts as a host with a port does.
_LIKE_A_PORT = r"[^/@]*:\d+[/?#](?!~)[^/@]+@[\w-]+\.[\w.-]+(?::\d+)?/"
_ADDRESS = rf"(?!{_LIKE_A_PORT})(?:localhost|\[[\w:.%]+\]|[\w-]+\.[\w.-]+){_PORT}"
# Up to the last @ before a host. An @ in a name such as /@scope or /~me@example.com belongs to the path.
_USER = rf"(?:(?!/~[^/]*@[^@]*$).)*(?<!/)@(?=(?:\[[\w:.%]+\]|[\w.-]+){_PORT})|[^/]*@"
_PARAMETERS = r"(?:[?#]|;(?=\w+=)).*?(?=['\")>]*[:,.]?$)"
_TOKENS = r"\b(?:gh[pousr]_|github_pat_|gl[a-z]{2,5}-)[\w-]{20,}"


def redact(text: str) -> str:
    """Remove from each URL what may be a credential: the user and password, the query, the fragment, a known token."""
    return re.sub(_URL, lambda url: url[1] + _public(url[1].lower(), url[2]), re.sub(_LIKE_SCP, r"\1", text))


def _public(scheme: str, rest: str) -> str:
    if scheme == "file://":
        return rest
    user = "" if re.match(_ADDRESS, rest) or not (found := re.match(_USER, rest)) else found[0]
    rest = rest.removeprefix(user)
    if "ssh" in scheme:  # there a bare user name, as in git@host, is part of the address, and there is no query
        return re.sub(_TOKENS, "***", rest if ":" in user else user + rest)
    return re.sub(_TOKENS, "***", re.sub(_PARAMETERS, "", rest, count=1))


def is_local(url: str) -> bool:
    """Tell whether a URL is a local path. By git's rule, a colon before any slash makes a URL remote."""
    return not re.match(r"[^/\\]{2,}:", url)


def refuse_unsafe_url(url: str, where: str = "") -> None:
    if re.match(r"-|[\w+.-]+::|ext:|\w+://-", url) or "\0" in url:
        raise ConfigError(
            f"{where}The upstream {redact(url)} is refused: git would take it as an option or a command. "
            "Use an https, ssh or file URL, or a path."
        )
