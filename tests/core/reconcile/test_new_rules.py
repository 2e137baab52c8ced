"""Named deltas from which a new rule takes their text."""

import pytest

from pstack_sync._adapters.declarations.write import DeltaFiles
from pstack_sync._core.reconcile.engine import Policy, reconcile
from pstack_sync._core.reconcile.pending import PendingPort
from pstack_sync._core.reconcile.refit import refit_for_rules
from pstack_sync._values.memo import Memo
from pstack_sync._values.paths import is_recorded_topic
from tests.core.memory import A, Memory, script
from tests.world import delta

B, C = "kit/b.md", "kit/c.md"
UPSTREAM = {
    A: "Pour the milk slowly. Stir.\n\nKeep milk cold.\n",
    B: "Buy milk.\n",
    C: "Stir.\n",
    "kit/d": script("\0"),
}
EARLIER = delta("replace", "**/*.md", id="earlier", find="Stir", with_="Shake")
RULE = delta("replace", "**/*.md", id="rule", find="milk", with_="cream")
NAMED = [
    delta("replace", A, id="taken", find="the milk slowly", with_="the cream fast"),
    delta("replace", C, id="elsewhere", find="Shake", with_="Rock"),
    delta("chmod", A, id="mode", executable=True),
]


def under_the_new_rule():
    output = {path: item.file for path, item in Memory(UPSTREAM, EARLIER, *NAMED).render().files.items()}
    memory = Memory(UPSTREAM, EARLIER, RULE, *NAMED)
    port = PendingPort.of(DeltaFiles(), memory.reader, memory.snapshot(), Memo(), {})
    return port, refit_for_rules(port, ["rule"], output)


def test_only_the_named_deltas_in_the_files_of_the_rule_may_change():
    port, refit = under_the_new_rule()
    (file,) = refit.files
    assert (refit.spec, refit.rendered, refit.frozen) == (
        port.spec,
        port.rendered,
        {"earlier", "rule", "elsewhere", "mode"},
    )
    assert (file.path, file.text, list(file.intents)) == (A, UPSTREAM[A], ["taken"])
    assert [link.id for link in file.chain] == ["earlier", "rule", "taken"]


def test_a_named_delta_keeps_its_result_and_the_rule_applies_around_it():
    port, refit = under_the_new_rule()
    refitted = reconcile(port, {}, Policy(refit)).port
    assert refit.files[0].wanted == "Pour the cream fast. Shake.\n\nKeep cream cold.\n"
    assert (refitted.output()["a.md"].text(), refitted.rendered.findings) == (refit.files[0].wanted, ())


@pytest.mark.parametrize(
    "name", ["99-recorded", "99-recorded_01-brew-5d2c", "a_recorded_02", "9-recorded-replacements"]
)
def test_the_files_that_record_writes_are_known_by_name(name):
    assert is_recorded_topic(f"deltas/{name}.yaml")
    assert not is_recorded_topic(f"deltas/{name}.mine.yaml")
