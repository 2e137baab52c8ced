"""The declarations from which a plan takes a person's words, so that copies are saved first."""

from collections import Counter
from collections.abc import Sequence

from pstack_sync._core.plan.decide import Plan
from pstack_sync._core.spec import Spec
from pstack_sync._values.files import File, Tree


def losing_words(planned: Plan, before: Spec, new: Sequence[str] = ()) -> Tree:
    """The delta files that lose a delta, and the sources that lose a word, as they are now.

    A delta with an id in `new` counts as lost, since it may not say what it did.
    """
    staying = {delta.id for delta in planned.spec.own()}.difference(new)
    topics = {delta.place.file for delta in before.own() if delta.id not in staying}
    sources = {path for delta in before.own() for path in delta.sources}

    def loses(path: str, old: File, now: File | None) -> bool:
        if path not in sources:
            return path in topics
        return now is None or not Counter(old.data.split()) <= Counter(now.data.split())

    return {it.path: it.old for it in planned.changes if it.old and loses(it.path, it.old, it.new)}
