"""An MCP server over stdio with one tool."""

import json
import sys

RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "tickets", "version": "1"},
    },
    "tools/list": {"tools": [{"name": "lookup", "description": "Find a ticket.", "inputSchema": {"type": "object"}}]},
    "tools/call": {"content": [{"type": "text", "text": "ticket 41 is open"}]},
}

for line in sys.stdin:
    message = json.loads(line)
    if "id" in message:
        print(
            json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": RESULTS.get(message["method"], {})}),
            flush=True,
        )
