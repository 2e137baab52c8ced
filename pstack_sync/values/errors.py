"""The reasons a command cannot run. Each ends in exit status 2."""

FORMAT = 1


class PortError(Exception):
    """The message says what is wrong, where, and what to do next."""


class ConfigError(PortError):
    """The maintainer's files or arguments are wrong."""


class UpstreamError(PortError):
    """Upstream cannot be read, or holds something that is unsafe to write."""


class LimitError(PortError):
    """An input is past a stated limit."""


def refuse_newer(version: object, where: str) -> None:
    if isinstance(version, int) and version > FORMAT:
        raise ConfigError(
            f"{where}: format {version} is newer than this release reads ({FORMAT}). Upgrade pstack-sync."
        )
