"""One short file for each command. A command returns a result, prints nothing, and imports no other command."""
