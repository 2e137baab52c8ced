"""How many `new-vocabulary` notices are worth reading."""

from itertools import pairwise

import pytest

from pstack_sync._adapters.git.upstream import Upstream
from pstack_sync._core.render import render
from pstack_sync._core.spec import Layer, stack
from pstack_sync._services.update.move import PinMove
from pstack_sync._services.update.vocabulary import new_vocabulary, terms
from pstack_sync._values.files import Overlay
from pstack_sync._values.memo import Memo
from tests.world import git

# Model-labelled: the words in the corpus's history that name a part of Cursor.
UNLISTED = {"mode", "icon", "color", "reminder"}
HOST_WORDS = UNLISTED | {".cursor", "/loop", "AskQuestion", "Read", "Task", "generalPurpose", "readonly", "environment"}
HOST_WORDS |= {"allow_multiple", "cloud_base_branch", "run_in_background", "subagent_type"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Confirm it with `PickOption`, or open the Scratch tool.", ["PickOption", "Scratch"]),
        ("Start each worker with `warp_factor: 9`, and pass `base_branch`.", ["base_branch", "warp_factor"]),
        ("The `TeaService` calls `KettleClient.boil()`. Brand `CupId` and `NonEmpty<T>`.", []),
        ("Use GitHub Actions. Short call chains read well. Work in /tmp now.", []),
        ("Filter on `start_time`. The MCP has the tool `list_cups`.", []),
        ("Source: style.example.org, an old page.\nPost it to api.example.dev.", ["api.example.dev"]),
    ],
)
def test_a_word_counts_where_its_line_treats_it_as_the_hosts(text, expected):
    assert sorted({term for _, term, _ in terms("a.md", text)}) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("host", "expected"), [("none", HOST_WORDS), ("pi", UNLISTED)])
def test_two_thirds_of_the_notices_on_the_corpus_are_host_words(corpus, host, expected):
    upstream, noticed = Upstream(str(corpus), corpus), []
    mounts = {
        f"{top}/{part}": f"{top}/{part}"
        for top in ("pstack", "cursor-team-kit")
        for part in ("skills", "agents", "rules", "docs")
    }
    spec = stack([Layer(output="out", mounts=mounts, host=host)])
    revs = git(corpus, "rev-list", "--reverse", "HEAD").split()
    snapshots = [upstream.snapshot(rev, git(corpus, "ls-tree", "--name-only", rev).split()) for rev in revs]
    for old, new in pairwise(snapshots):
        before, after = render(spec, old, Memo()), render(spec, new, Memo())
        move = PinMove(spec, None, Overlay(None, {}), {}, "", True, old, new, before, after, {})
        noticed += [notice.message.split()[0] for notice in new_vocabulary(move)]
    assert expected <= set(noticed)
    assert 3 * sum(word in HOST_WORDS for word in noticed) >= 2 * len(noticed)
