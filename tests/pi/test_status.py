"""/pstack status, on, off and doctor, and a missing pi-subagents."""

import json
import re
import shutil

from tests.pi.standin import steps
from tests.pi.test_modes import TODOS

INSTALL = "pi install npm:pi-subagents"


def test_status_gives_the_pin_the_modes_and_the_chosen_roles(pi, package):
    pi.save("pstack-models.md", "bug-fix: standin/other\n")
    pin = json.loads((package / "package.json").read_text())["pstackSource"]["revision"][:7]
    said = pi.tell("/pstack mode tdd", "/plan", "/pstack", "/pstack stats")
    assert f" at {pin}\nMode: tdd\nPlan mode: on\nLoop: none\nTodos: 0 open of 0\n" in said
    assert "\n  bug-fix: standin/other\n" in said
    assert '/pstack has no "stats". Use one of: status, on, off, doctor' in said


def test_off_takes_the_package_out_of_every_request_until_on(pi, package):
    def has_it(request):
        return [str(package) in request.system, "pstack_rules" in request.system, "AskQuestion" in request.tools]

    (off,) = pi.ask("/pstack off", "/how x")
    assert off.said("user") == "/how x"
    later, on = pi.ask("Hello.", "/loop 1s Look.", "/pstack status", "/pstack on", "Hello.")
    assert "pstack is off. Run /pstack on first." in pi.done.stderr and " is off: " in pi.done.stderr
    assert [has_it(request) for request in (off, later, on)] == [[False] * 3, [False] * 3, [True] * 3]
    assert "pstack_plan" not in on.tools


def test_doctor_names_what_is_missing(pi):
    pi.save("pstack-models.md", "bug-fix: gone/model\n")
    (pi.home / "bin").mkdir()
    for program in ("node", "git", "bash"):
        (pi.home / "bin" / program).symlink_to(shutil.which(program))
    pi.environment["PATH"] = str(pi.home / "bin")
    said = pi.tell("/pstack doctor")
    assert "ok      pi-subagents\n" in said and "ok      git\n" in said
    missing = [line.removeprefix("missing ") for line in said.splitlines() if line.startswith("missing")]
    assert missing == ["the roles' models", "read-only shell", "image model", "gh", "bun", "jq", "rg"]
    assert '"gone/model" is not among your models. Run /pstack setup.' in said


def test_without_pi_subagents_the_package_loads_and_names_the_command(start, package):
    pi = start(package)
    (request,) = pi.ask("/how x")
    assert INSTALL in pi.done.stderr
    assert "no `subagent` tool" in request.system and "pstack_todo" in request.tools


def test_a_list_of_tools_does_not_make_pi_subagents_look_missing(start, modules, package):
    pi = start(package, modules / "pi-subagents")
    (request,) = pi.ask("--tools", "read,bash", "Hello.")
    assert INSTALL not in pi.done.stderr
    assert request.tools == {"read", "bash"}


def test_doctor_says_when_the_other_runtime_is_installed_instead(start, package, tmp_path):
    manifest = {"name": "@tintinweb/pi-subagents", "pi": {"extensions": ["./index.js"]}}
    (tmp_path / "package.json").write_text(json.dumps(manifest))
    (tmp_path / "index.js").write_text('export default (pi) => pi.registerCommand("agents", {handler() {}});')
    said = start(package, tmp_path).tell("/pstack doctor")
    assert f"@tintinweb/pi-subagents is installed in its place, and has other tools. Run: pi remove {tmp_path}" in said
    assert said.count(INSTALL) == 2


def test_status_names_the_panels_that_are_all_one_model(pi):
    panels = ["how critics: inherit, standin/parent:high", "arena runners: inherit, standin/other"]
    pi.save("pstack-models.md", "\n".join(panels))
    (line,) = [line for line in pi.tell("/pstack status").splitlines() if "all one model" in line]
    assert "how critics; " in line and "interrogate reviewers" in line and "arena runners" not in line


def test_off_leaves_nothing_on_the_screen_or_in_the_prompt_and_on_brings_it_back(pi):
    def on_screen(window):
        statuses = {event["statusKey"]: event.get("statusText") for event in window.shown("setStatus")}
        widgets = {event["widgetKey"]: event.get("widgetLines") for event in window.shown("setWidget")}
        return sorted(key for key, shown in (statuses | widgets).items() if shown and "pstack" in key)

    pi.script = steps(TODOS)
    window = pi.open()
    window.ask("/poteto-mode x")
    assert on_screen(window) == ["pstack-context", "pstack-mode", "pstack-todos"]
    assert "- pstack-worker: " in pi.requests[0].system
    window.type("/pstack off")
    assert on_screen(window) == []
    window.close()

    window = pi.open("--continue")
    window.send("get_state")
    assert on_screen(window) == []
    window.type("/pstack on")
    assert on_screen(window) == ["pstack-context", "pstack-mode", "pstack-todos"]
    request = pi.ask("/pstack off", "Hello.")[0]
    assert not re.search("pstack|poteto|ci-watcher|sicko|thermo", request.system + json.dumps(request.body["tools"]))
