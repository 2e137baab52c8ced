"""Entries of a delta file changed in place, whatever its layout."""

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from pstack_sync._adapters.declarations.editor import edit_yaml
from pstack_sync._adapters.declarations.write import entry_changes
from pstack_sync._values.files import File

KEYS = ["kind", "files", "find", "from", "to", "with", "reason"]
texts = st.sampled_from(["tea", "two\nlines\n", "no", "", r"\bit's\b", "a: #b", " c ", "é"])
keys = st.dictionaries(st.sampled_from(KEYS), texts | st.just(["a", "b"]), min_size=1)
entries = keys.flatmap(lambda it: st.permutations([("id", "one"), *it.items()])).map(dict)
changes = st.none() | st.dictionaries(st.sampled_from(KEYS), st.none() | texts)


@settings(max_examples=300)
@given(
    st.lists(st.tuples(entries, changes, st.lists(entries, max_size=1)), min_size=1, max_size=3),
    st.sampled_from([False, None, True]),
    st.sampled_from([None, '"', "|"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_the_file_then_reads_as_asked_and_keeps_its_comments(rows, flow, quoting, newline):
    body = yaml.safe_dump(
        {"deltas": [dict(entry) for entry, _, _ in rows]},
        default_flow_style=flow,
        default_style=quoting,
        sort_keys=False,
    )
    file = File(f"# First.\n{body}# Last.\n".replace("\n", newline).encode())
    changed, added = ({index: row[part] for index, row in enumerate(rows)} for part in (1, 2))
    expected = []
    for entry, change, more in rows:
        if change is not None:
            lists = {key: [it] for key, it in change.items() if it is not None and isinstance(entry.get(key), list)}
            expected.append({key: it for key, it in (entry | change | lists).items() if it is not None})
        expected += more
    insert = {("deltas", index): more for index, more in added.items()}
    text = edit_yaml("deltas/a.yaml", file, "edit", entry_changes("deltas", changed), insert).data.decode()
    assert (yaml.safe_load(text)["deltas"] or []) == expected
    assert text.startswith(f"# First.{newline}")
    assert text.endswith(f"# Last.{newline}")
