"""How each host loads a package. What data can say of a host is in `data/hosts/`."""

from pstack_sync._adapters.hosts.registry import adapter_for

__all__ = ["adapter_for"]
