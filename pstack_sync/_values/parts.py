"""The kinds of parts that a plugin has, and where a package keeps those that no host's loader looks for."""

from enum import StrEnum

PLUGINS = "plugins"
"""The folder of the package in which a plugin with hooks or MCP servers has a folder of its own."""


class Kind(StrEnum):
    SKILLS = "skills"
    AGENTS = "agents"
    RULES = "rules"
    COMMANDS = "commands"
    HOOKS = "hooks"
    MCP = "mcp"

    @property
    def nouns(self) -> str:
        return "MCP servers" if self is Kind.MCP else self.value
