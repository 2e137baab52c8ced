"""An update that tells the model to call a tool that nothing supplies."""

import pytest

from tests.world import BREW, RINSE, SAMPLE, delta

UP_BREW = f"kit/{BREW}"
CALL = "Then call the `SummonWaiter` tool."


def unknown(port, line, *options):
    port.upstream.commit({UP_BREW: f"{SAMPLE[UP_BREW]}\n{line}\n"})
    findings = port.run("update", "--dry-run", *options).json["findings"]
    return [finding["message"].split()[0] for finding in findings if finding["rule"] == "unknown-tool"]


# Model-labelled.
@pytest.mark.parametrize(
    ("line", "names"),
    [
        (CALL, ["SummonWaiter"]),
        ("Use the SummonWaiter tool for that.", ["SummonWaiter"]),
        ("Order with the **summon_waiter**\ntool.", ["summon_waiter"]),
        ("The summon_waiter tool brings more.", ["summon_waiter"]),
        ("Invoke the `summon` tool.", ["summon"]),
        ("Call the Waiter tool.", ["Waiter"]),
        ("Use the tool `summonWaiter` next.", ["summonWaiter"]),
        ("Call the tool named summon_waiter.", ["summon_waiter"]),
        ("You have the `PayBill`, `bash` and `TipWaiter` tools.", ["PayBill", "TipWaiter"]),
        ("Call `SummonWaiter` with the table's number.", ["SummonWaiter"]),
        ("When it is cold, call `summon_waiter`.", ["summon_waiter"]),
        ("Call SummonWaiter twice.", ["SummonWaiter"]),
        ("然后调用`SummonWaiter`工具。", ["SummonWaiter"]),
        ("Call the `bash` tool, and then the `subagent` tool.", []),
        ("The `TeaService` calls `KettleClient.boil()`. Use `ReadonlyArray` for a `CupId`.", []),
        ("Return a `ToolResult`, and keep the `SearchTool` type small.", []),
        ("Call `parse_order()` first, and call `OnPour` on the pot.", []),
        ("Use the `jq` tool. Vite is a JavaScript tool, in the TypeScript tool chain.", []),
        ("```ts\n// Call the `SummonWaiter` tool.\nconst tool = new SummonWaiter();\n```", []),
        ("Call `fill_pot` once:\n\n```python\ndef fill_pot(): ...\n```", []),
        ("Call the `list_cups` tool of the kitchen's MCP server.", ["list_cups"]),
        ("Use no MCP. Call the `PayBill` tool.", ["PayBill"]),
        ("\0Call the `PayBill` tool.", ["PayBill"]),
    ],
)
def test_a_call_of_a_tool_counts_and_a_name_in_code_does_not(synced, line, names):
    assert unknown(synced, line) == names


def test_the_finding_has_no_notice_of_new_vocabulary_beside_it(synced):
    synced.upstream.commit({UP_BREW: f"{CALL} Then use `PayBill`.\n"})
    assert [notice["message"].split()[0] for notice in synced.run("update").json["notices"]] == ["PayBill"]


def test_a_listed_tool_has_its_own_rule_and_no_second_finding(synced):
    synced.upstream.commit({UP_BREW: "Call the `AskQuestion` tool.\n"})
    assert [finding["rule"] for finding in synced.run("update").json["findings"]] == ["question-tool"]


@pytest.mark.parametrize("answer", ["translate", "allow"])
def test_the_merge_stays_open_until_the_call_is_translated_or_allowed(synced, answer):
    synced.upstream.commit({UP_BREW: f"{SAMPLE[UP_BREW]}\n{CALL}\n"})
    assert synced.run("update", "--merge").found == synced.run("update", "--continue").found == [("piism", BREW)]
    if answer == "translate":
        synced.edit(BREW, "`SummonWaiter`", "`bash`")
    else:
        synced.declare(allow=[{"files": BREW, "text": "SummonWaiter", "reason": "Our users have it."}])
    synced.ok("update", "--continue", "--reason", "Pi has no waiter.")
    for command in ("verify-sync", "check-piisms"):
        synced.ok(command)
    synced.upstream.commit({UP_BREW: f"{SAMPLE[UP_BREW]}\n{CALL}\n".replace("Boil", "Heat")})
    assert ("retired", BREW) not in synced.ok("update", "--merge").noticed


def test_a_call_that_the_port_has_already_stops_nothing_but_a_new_call_does(port):
    port.advance({f"kit/{RINSE}": f"{CALL}\n"})
    port.sync()
    port.ok("check-piisms")
    assert (unknown(port, "Enjoy."), unknown(port, CALL)) == ([], ["SummonWaiter"])


def test_a_tool_of_the_package_or_of_a_host_file_is_known_and_no_host_knows_no_tools(port):
    port.write("deltas/files/w.js", 'pi.registerTool({ name: "SummonWaiter" });\n')
    port.declare(delta("add", path="extensions/w.js", from_="files/w.js"))
    port.sync()
    assert unknown(port, CALL) == []
    port.write("deltas/hosts/h.yaml", "native: [task-tool]\nnames: {tools: [PayBill]}\n")
    port.configure(host="hosts/h.yaml")
    port.sync()
    assert unknown(port, f"{CALL} Call the `PayBill` tool and the `Task` tool.") == ["SummonWaiter"]
    port.configure(host="none")
    port.sync()
    assert unknown(port, CALL) == []
