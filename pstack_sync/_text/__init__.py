"""Diffs, Markdown, patterns and YAML nodes. Nothing here knows of ports."""
