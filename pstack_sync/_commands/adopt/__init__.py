"""`adopt`: declare a hand-edited port, without changing a byte of it."""
