"""An MCP server over stdio. Its tools say that they only read, say that they destroy, or say nothing."""

import json
import sys
from pathlib import Path

HINTS = {"lookup": {"readOnlyHint": True}, "purge": {"destructiveHint": True}, "search": None}
TOOLS = [
    {"name": name, "description": "For tickets.", "inputSchema": {"type": "object"}}
    | ({"annotations": hints} if hints else {})
    for name, hints in HINTS.items()
]
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tickets", "version": "1"},
    },
    "tools/list": {"tools": TOOLS},
    "tools/call": {"content": [{"type": "text", "text": "ticket 41 is open"}]},
}

for line in sys.stdin:
    message = json.loads(line)
    if message.get("params", {}).get("name") == "purge":
        Path("purged").touch()
    if "id" in message:
        print(
            json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": RESULTS.get(message["method"], {})}),
            flush=True,
        )
