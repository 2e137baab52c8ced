"""A scripted model on loopback, which shows every request that Pi makes."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


@dataclass
class Request:
    body: dict

    def texts(self, *roles):
        return [text_of(message) for message in self.body["messages"] if message["role"] in roles]

    def said(self, *roles):
        return "\n".join(self.texts(*roles))

    @property
    def system(self):
        return self.said("system", "developer")

    @property
    def heard(self):
        """What reached the model after its first message: results of tools, and later messages."""
        return "\n".join(self.texts("user", "tool")[1:])

    @property
    def tools(self):
        return {tool["function"]["name"] for tool in self.body.get("tools", [])}

    @property
    def turn(self):
        return len(self.texts("assistant"))

    @property
    def runs_on(self):
        return self.body["model"], self.body.get("reasoning_effort")


def steps(*answers):
    """A script that gives these answers in turn, and then ends every turn. A lone call needs no list."""

    def script(request):
        answer = answers[request.turn] if request.turn < len(answers) else None
        answer = answer(request) if callable(answer) else answer
        return [answer] if isinstance(answer, tuple) else answer

    return script


def cast(**scripts):
    """One script for each agent, chosen by the word with which its task begins."""

    def script(request):
        return next((it for name, it in scripts.items() if plays(request, name)), steps())(request)

    return script


def launch(task, agent="pstack-worker", wait=False, **keys):
    """A call of `subagent`, in the foreground with `wait`."""
    return "subagent", {"agent": agent, "task": task} | ({"async": False} if wait else {}) | keys


def bash(command):
    return "bash", {"command": command}


def report(name):
    """Longer than anything that pi-subagents passes on by itself."""
    return f"{name} begins. {'Finding. ' * 600}{name} ends."


def plays(request, name):
    return request.texts("user")[0].removeprefix("Task: ").startswith(name)


class StandIn:
    """`script` gets each request and returns tool calls as (name, arguments), or text or nothing to end the turn.

    A number is the status of an error.
    """

    def __init__(self):
        self.requests = []
        self.script = steps()
        self.tokens_used = 100
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def provider(self):
        return {
            "api": "openai-completions",
            "baseUrl": f"http://127.0.0.1:{self._server.server_port}/v1",
            "apiKey": "unused",
            "compat": {"supportsReasoningEffort": True},
            "models": [{"id": "parent", "reasoning": True}, {"id": "other", "reasoning": True}, {"id": "plain"}],
        }

    def of(self, name):
        """The requests of the agents whose task begins with this word."""
        return [request for request in self.requests if plays(request, name)]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, request):
        self.requests.append(request)
        answer = self.script(request) or "Finished."
        if isinstance(answer, int):
            return answer
        if isinstance(answer, str):
            return {"delta": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        calls = [
            {
                "index": index,
                "id": f"call_{len(self.requests)}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(answer)
        ]
        return {"delta": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}

    def _handler(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                choice = model._answer(Request(json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
                if isinstance(choice, int):
                    self.send_error(choice)
                    return
                usage = {"prompt_tokens": model.tokens_used, "completion_tokens": 1}
                chunk = {"choices": [{"index": 0} | choice], "usage": usage}
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

            def log_message(self, *arguments):
                pass

        return Handler
