"""`update`: move the pin, or ask the questions that stand in the way."""
