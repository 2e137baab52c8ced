"""The real programs, each with a scratch home, no account, and all that calls home switched off."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass

from tests.hosts.standin import StandIn

SECONDS = 120
CLAUDE_SWITCHES = """CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_UPDATES
    DISABLE_ERROR_REPORTING DISABLE_GROWTHBOOK CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL"""
CODEX_SETTINGS = """
check_for_update_on_startup = false
web_search = "disabled"
model_provider = "standin"
analytics.enabled = false
feedback.enabled = false
otel = { exporter = "none", trace_exporter = "none", metrics_exporter = "none" }
model_providers.standin = { name = "standin", base_url = "URL/v1", wire_api = "responses" }

[features]
plugins = false
remote_plugin = false
apps = false
daemon_auto_start = false
daemon_updates = false
in_app_updates = false
api_key_model_discovery = false
plugin_sharing = false
skill_mcp_dependency_install = false
"""


@dataclass
class Loaded:
    """Full names."""

    skills: set
    visible: set
    agents: set


class Program:
    def __init__(self, modules, home):
        (self.binary,) = modules.glob(self.BINARY)
        self.home, self.work, self.model = home, home / "work", StandIn()
        self.work.mkdir()
        self.environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}

    def run(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(
            command, cwd=self.work, env=self.environment, input="", capture_output=True, text=True, timeout=SECONDS
        )

    def heard(self, prompt, call=None):
        """Everything that a session sends to the model, whose first answer is `call`."""
        self.model.requests, self.model.call = [], call
        self.last = self.session(prompt)
        assert self.model.requests, self.last.stdout + self.last.stderr
        return json.dumps(self.model.requests, ensure_ascii=False)


class Claude(Program):
    BINARY = "@anthropic-ai/claude-code-*64/claude"  # a second `npm install` adds the build for musl

    def __init__(self, modules, home):
        super().__init__(modules, home)
        self.environment |= dict.fromkeys(CLAUDE_SWITCHES.split(), "1")
        self.environment |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "unused"}
        self.plugins = []

    def use(self, package):
        self.plugins = ["--plugin-dir", package]

    def session(self, prompt):
        options = ["--allowedTools", "Skill,Agent", "--output-format", "stream-json", "--verbose"]
        return self.run(*self.plugins, "-p", prompt, *options)

    def loaded(self):
        prompt = self.heard("Hello.")
        started = next(it for it in map(json.loads, self.last.stdout.splitlines()) if it.get("subtype") == "init")
        listing = prompt.partition("skills are available")[2]
        visible = set(re.findall(r"\\n- ([\w.-]+:[\w-]+)", listing)) - set(started["agents"]).difference(
            started["skills"]
        )
        # The record leaves out a skill that only the model may start.
        skills = {name for name in started["skills"] if ":" in name} | visible
        return Loaded(skills, visible, {name for name in started["agents"] if ":" in name})

    def child(self, task):
        """The first request of the child that got this task, or None."""
        return next((it for it in self.model.requests[1:] if task in json.dumps(it["messages"][0])), None)


class Codex(Program):
    BINARY = "@openai/codex-*/vendor/*/bin/codex"

    def __init__(self, modules, home):
        super().__init__(modules, home)
        (home / ".codex").mkdir()
        (home / ".codex/config.toml").write_text(CODEX_SETTINGS.replace("URL", self.model.url))

    def use(self, package):
        """With its plugins on, Codex tries outside hosts. It loads a project's `.agents` as it does a plugin."""
        shutil.rmtree(self.work / ".agents", ignore_errors=True)
        shutil.copytree(package, self.work / ".agents", symlinks=True)

    def session(self, prompt):
        return self.run("exec", "--skip-git-repo-check", prompt)

    def loaded(self):
        calls = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "skills/list", "params": {}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([self.binary, "app-server"], cwd=self.work, env=self.environment, **pipes) as server:
            server.stdin.write("".join(f"{json.dumps(call)}\n" for call in calls))
            server.stdin.flush()
            answer = next(it for it in map(json.loads, server.stdout) if it.get("id") == 2)
            server.kill()
        skills = {it["name"] for it in answer["result"]["data"][0]["skills"] if it["scope"] != "system"}
        prompt = self.run("debug", "prompt-input", "Hello.").stdout
        return Loaded(skills, {name for name in skills if f"\\n- {name}: " in prompt}, set())


class OpenCode(Program):
    BINARY = "opencode-linux-*[0-9]/bin/opencode"
    SWITCHES = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")

    def __init__(self, modules, home):
        super().__init__(modules, home)
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": self.model.url}, "models": {"m": {}}}
        (self.work / "opencode.json").write_text(json.dumps({"share": "disabled", "provider": {"standin": provider}}))
        self.environment |= {f"OPENCODE_DISABLE_{name}": "1" for name in self.SWITCHES}
        self.environment["npm_config_registry"] = self.model.url

    def use(self, package):
        """OpenCode writes into the folder, so it gets a copy."""
        self.environment["OPENCODE_CONFIG_DIR"] = str(shutil.copytree(package, self.home / "package"))

    def printed(self, *arguments):
        """OpenCode cuts a long answer short on a pipe."""
        with (self.home / "printed").open("w") as out:
            command = [self.binary, *arguments, "--pure"]
            subprocess.run(command, cwd=self.work, env=self.environment, input=b"", stdout=out, timeout=SECONDS)
        return (self.home / "printed").read_text()

    def loaded(self):
        skills = [it for it in json.loads(self.printed("debug", "skill")) if it["location"] != "<built-in>"]
        agents = set(re.findall(r"(?m)^(\w.*) \(subagent\)$", self.printed("agent", "list"))) - {"explore", "general"}
        return Loaded({it["name"] for it in skills}, {it["name"] for it in skills if it.get("description")}, agents)
