"""Moving the pin: the merge, its questions and its notices."""
