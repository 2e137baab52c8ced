"""A scripted model on loopback, which speaks the streaming APIs of Claude Code and of Codex."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def messages_events(body, call, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{number}", "role": "assistant", "model": body["model"], "content": [], "usage": usage}
    if call:
        block = {"type": "tool_use", "id": f"t{number}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Finished."}
    yield "message_start", {"message": message | {"type": "message"}}
    yield "content_block_start", {"index": 0, "content_block": block}
    yield "content_block_delta", {"index": 0, "delta": delta}
    yield "content_block_stop", {"index": 0}
    yield "message_delta", {"delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield "message_stop", {}


def responses_events(body, call, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Finished."}]}
    if call:
        namespace, name = call[0].split(".")
        item = {"type": "function_call", "call_id": f"t{number}", "namespace": namespace, "name": name}
        item["arguments"] = json.dumps(call[1])
    yield "response.created", {"response": {"id": f"r{number}"}}
    yield "response.output_item.done", {"item": item}
    yield "response.completed", {"response": {"id": f"r{number}"}}


class StandIn:
    """Answers the first request with `call`, a tool's name and arguments, and ends every other turn."""

    def __init__(self):
        self.requests, self.call = [], None
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                model.requests.append(body := json.loads(self.rfile.read(int(self.headers["content-length"]))))
                call, model.call = model.call, None
                self.send_response(200)
                self.send_header("content-type", "text/event-stream")
                self.end_headers()
                events = responses_events if "input" in body else messages_events
                for name, keys in events(body, call, len(model.requests)):
                    self.wfile.write(f"event: {name}\ndata: {json.dumps({'type': name} | keys)}\n\n".encode())

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
