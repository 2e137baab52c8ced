"""Each host's adapter. One that has none of its own gets the generic one."""

from pstack_sync._adapters.hosts.generic import Adapter
from pstack_sync._adapters.hosts.pi.adapter import PiAdapter
from pstack_sync._core.host import Host

_ADAPTERS: dict[str, type[Adapter]] = {PiAdapter.host_id: PiAdapter}


def adapter_for(host: Host) -> Adapter:
    return _ADAPTERS.get(host.id, Adapter)(host)
