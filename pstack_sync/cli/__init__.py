"""The command line: thin commands and the output formats. Nothing else prints."""
