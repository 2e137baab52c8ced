"""Each host's adapter: its own, the adapter for a loader that a host file describes, or the generic adapter."""

from pstack_sync._adapters.hosts.generic import Adapter
from pstack_sync._adapters.hosts.loader.adapter import LoaderAdapter
from pstack_sync._adapters.hosts.pi.adapter import PiAdapter
from pstack_sync._core.host import Host

_ADAPTERS: dict[str, type[Adapter]] = {PiAdapter.host_id: PiAdapter}


def adapter_for(host: Host) -> Adapter:
    return _ADAPTERS.get(host.id, Adapter if host.loader is None else LoaderAdapter)(host)
