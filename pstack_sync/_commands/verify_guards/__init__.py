"""`verify-guards`: plant every kind of fault in a copy of the port, and see whether the checker reports each."""
