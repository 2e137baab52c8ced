"""What Pi and pi-subagents know by name."""

from pstack_sync._adapters.declarations.hosts import built_in

HOST_ID = "pi"


def pi_names(what: str) -> frozenset[str]:
    """One of the lists under `names` in `data/hosts/pi.yaml`."""
    return built_in(HOST_ID).named(what)
