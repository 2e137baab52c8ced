"""The repositories that an update reads, and whether a commit there lies behind the pin."""

import re

from pstack_sync._adapters.git import history
from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._adapters.workspace import Folder
from pstack_sync._commands.sync_upstream.source import Source
from pstack_sync._core.proof import Listing
from pstack_sync._core.spec import Spec


class Remotes:
    """Each is opened once, since it then remembers that it has fetched."""

    def __init__(self, source: Source, folder: Folder, own: Spec) -> None:
        self.source, self.folder = source, folder
        self.followed = source.open_base(own.followed, folder) if own.extends else source.open(own.pin.url, folder)
        self.is_mirror = (source.base if own.extends else source.mirror) not in (None, own.followed.url)
        self._upstreams = {} if own.extends else {own.pin.url: self.followed}

    def upstream(self, spec: Spec) -> Upstream:
        if spec.pin.url not in self._upstreams:
            self._upstreams[spec.pin.url] = self.source.upstream_of(spec, self.folder)
        return self._upstreams[spec.pin.url]

    def is_behind(self, pin: str, old: Listing | None, new: Listing) -> bool:
        """A stale mirror lacks the pin. So do a shallow one, and the real one after a force-push. Dates tell."""
        behind = self.followed.history(lambda at: history.is_ancestor(at, new.commit, pin))
        if behind is not None or old is None:
            return self.is_mirror if behind is None else behind
        was, now = (side.objects[side.commit].partition(b"\n\n")[0] for side in (old, new))
        if f"\nparent {old.commit}".encode() in now:
            return False
        gain, stale = _committed(now) - _committed(was), self.is_mirror and not self.followed.is_shallow()
        return f"\nparent {new.commit}".encode() in was or gain < 0 or (gain == 0 and stale)


def _committed(header: bytes) -> int:
    found = re.search(rb"^committer .*> (\d{1,18}) ", header, re.M)
    return int(found[1]) if found else 0
