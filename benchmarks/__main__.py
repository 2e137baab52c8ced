"""`python -m benchmarks [peru] [scale] [guards] [large] [ports] [page] [plugins]`. Exits 1 if a target is missed."""

import os
import sys
import tempfile
from pathlib import Path

from benchmarks import against_peru, guards, large_files, plugins, real_ports, report_page, scale

PARTS = {
    "peru": against_peru,
    "scale": scale,
    "guards": guards,
    "large": large_files,
    "ports": real_ports,
    "page": report_page,
    "plugins": plugins,
}

if __name__ == "__main__":
    os.environ.pop("PSTACK_SYNC_UPSTREAM", None)
    met = []
    for name in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["PSTACK_SYNC_CACHE"] = f"{scratch}/cache"
            met += PARTS[name].run(Path(scratch))
    print(f"{sum(met)} of {len(met)} targets met.")
    sys.exit(not all(met))
