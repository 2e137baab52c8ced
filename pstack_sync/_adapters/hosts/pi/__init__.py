"""All the code that knows Pi and pi-subagents."""
