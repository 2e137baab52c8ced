"""What the package adds to every request, as docs/pi-port.md gives it."""

import json
import re

import pytest

from tests.world import PROJECT


def parts_of(request, package, home):
    """Paths are those of a tarball's install in a home with a short name."""
    system = request.system.replace(str(package), "/home/me/.pi/agent/npm/node_modules/pi-pstack")
    system = re.sub(rf"{home}/\S+", "/home/me/.pi/agent/sessions/--home-me-project--.", system)
    sections = dict(re.findall(r"<pstack_(\w+)>(.*?)</pstack_\1>", system, re.S))
    listed = [skill for skill in re.findall(r"<skill>.*?</skill>", system, re.S) if "pi-pstack" in skill]
    tools = [it for it in request.body["tools"] if re.match("pstack_|AskQuestion", it["function"]["name"])]
    return {
        "visible skills": "\n".join(listed),
        "hidden skills": sections.pop("skills"),
        "tools": json.dumps(tools, separators=(",", ":")),
        "rules": "\n".join(sections.values()),
    }


def test_the_manual_gives_the_prompts_cost(pi, package):
    (request,) = pi.ask("Hello.")
    measured = {name: len(text) / 4 for name, text in parts_of(request, package, pi.home).items()}
    page = (PROJECT / "docs/pi-port.md").read_text()
    for name, tokens in (measured | {"in all": sum(measured.values())}).items():
        stated = re.search(rf"(?im)^\|[^|]*{name}[^|]*\| ([\d,]+) \|$", page)[1]
        assert int(stated.replace(",", "")) == pytest.approx(tokens, rel=0.02), name


def test_status_gives_the_cost_of_a_real_request(pi):
    (with_package,) = pi.ask("Hello.", "/pstack status")
    stated = int(re.search(r"Prompt cost: about (\d+) tokens", pi.done.stderr)[1])
    (without,) = pi.ask("/pstack off", "Hello.")
    sizes = [len(it.system + json.dumps(it.body["tools"], separators=(",", ":"))) for it in (with_package, without)]
    assert stated == pytest.approx((sizes[0] - sizes[1]) / 4, rel=0.03)
