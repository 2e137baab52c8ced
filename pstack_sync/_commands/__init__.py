"""One file or folder a command. Each returns a result, and prints nothing."""
