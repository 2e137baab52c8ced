"""The reasons a command cannot run. Each ends in exit status 2."""

from collections.abc import Collection

FORMAT = 1
PORT_FORMAT = 3
"""The newest that `port.yaml` may state. Every other file, and the JSON output, is at `FORMAT`."""


class PortError(Exception):
    """A message says what is wrong, where, and what to do next. An invalid file gives one for each mistake."""

    @property
    def messages(self) -> tuple[str, ...]:
        return tuple(map(str, self.args))

    def __str__(self) -> str:
        return "\n".join(self.messages)


class ConfigError(PortError):
    """The maintainer's files or arguments are wrong."""


class UpstreamError(PortError):
    """Upstream cannot be read, or holds something that is unsafe to write."""


class LimitError(PortError):
    """An input is past a stated limit."""


def refuse_newer(version: object, where: str, newest: int = FORMAT) -> None:
    if isinstance(version, int) and version > newest:
        raise ConfigError(
            f"{where}: format {version} is newer than this release reads ({newest}). Upgrade pstack-sync."
        )


def refuse_unknown(name: str, value: str, valid: Collection[str]) -> None:
    if value not in valid:
        raise ConfigError(f"{name} cannot be {value}. Use one of: {', '.join(valid)}.")


def from_os_error(error: OSError) -> PortError:
    return PortError(f"{error.filename or 'A file'}: {error.strerror}. Fix that and run it again.")
