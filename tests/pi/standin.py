"""The real Pi in a scratch home, talking to a scripted model on loopback."""

import json
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pstack_sync._adapters.real_pi import scratch_environment


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


@dataclass
class Request:
    body: dict

    def said(self, *roles):
        return "\n".join(text_of(message) for message in self.body["messages"] if message["role"] in roles)

    @property
    def system(self):
        return self.said("system", "developer")

    @property
    def tools(self):
        return {tool["function"]["name"] for tool in self.body.get("tools", [])}

    @property
    def is_first(self):
        return not any(message["role"] == "assistant" for message in self.body["messages"])


class Session:
    """`script` gets each request and returns tool calls as (name, arguments), or nothing to end the turn."""

    def __init__(self, home, modules, *packages):
        self.home, self.executable = home, str(modules / ".bin/pi")
        self.work = home / "work"
        self.work.mkdir(parents=True)
        # Pi has Node keep compiled code under TMPDIR. Homes that lie side by side share it.
        (home.parent / "node-compile-cache").mkdir(exist_ok=True)
        (home / "node-compile-cache").symlink_to(home.parent / "node-compile-cache")
        self.requests = []
        self.script = lambda request: None
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        for package in packages:
            self.pi("install", str(package))
        self.agent_folder = home / ".pi/agent"
        provider = {
            "api": "openai-completions",
            "baseUrl": f"http://127.0.0.1:{self.server.server_port}/v1",
            "apiKey": "unused",
            "models": [{"id": "parent"}, {"id": "other"}],
        }
        (self.agent_folder / "models.json").write_text(json.dumps({"providers": {"standin": provider}}))

    def pi(self, *arguments):
        done = subprocess.run(
            [self.executable, *arguments],
            cwd=self.work,
            env=scratch_environment(str(self.home)),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stderr
        return done

    def ask(self, *arguments):
        """The requests that one `pi -p` run made, its children's among them."""
        self.requests.clear()
        self.done = self.pi("--model", "standin/parent", "-p", *arguments)
        return list(self.requests)

    def close(self):
        self.server.shutdown()
        self.server.server_close()

    def _handler(self):
        session = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = Request(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                session.requests.append(request)
                calls = [
                    {
                        "index": index,
                        "id": f"call_{len(session.requests)}_{index}",
                        "type": "function",
                        "function": {"name": name, "arguments": json.dumps(arguments)},
                    }
                    for index, (name, arguments) in enumerate(session.script(request) or ())
                ]
                answer = {"role": "assistant"} | ({"tool_calls": calls} if calls else {"content": "Finished."})
                chunk = {"choices": [{"index": 0, "delta": answer, "finish_reason": "tool_calls" if calls else "stop"}]}
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

            def log_message(self, *arguments):
                pass

        return Handler
