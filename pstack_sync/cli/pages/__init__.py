"""Whole pages for reviewers, in Markdown and HTML."""
