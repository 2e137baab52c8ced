"""The command line: Typer commands that call `Port`, and the output formats. Nothing else prints."""
