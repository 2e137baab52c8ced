"""Skills that one name does not tell apart."""

from collections.abc import Iterable, Iterator

from pstack_sync._core.spec import Spec
from pstack_sync._text.edits import view
from pstack_sync._text.frontmatter import text_value
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code, Finding

PREFIX_ADVICE = "Give one skill another name with `add-source --prefix TEXT` or a rename delta, or exclude it."
_SKILL = "/SKILL.md"


def shared_names(spec: Spec, shipped: Iterable[tuple[str | None, str, File]]) -> Iterator[Finding]:
    """Find skills of two sources that have one name. `shipped` has each file's upstream path and output path."""
    more = spec.extends.paths if spec.extends else ()
    first: dict[str, tuple[str, str]] = {}
    for upstream, path, file in shipped:
        if path.endswith(_SKILL):
            name = text_value(view(file.text() or ""), "name") or path.split("/")[-2]
            source = paths.source_of(upstream) or next((at for at in more if paths.within(upstream or "", at)), "")
            other_source, other = first.setdefault(name, (source, upstream or path))
            if other_source != source:
                problem = f"{other} and {upstream or path} are both skills with the name {name}."
                yield Finding.of(Code.COLLISION, path, problem, PREFIX_ADVICE)


def ambiguous_renames(spec: Spec, upstream: Iterable[str]) -> Iterator[Finding]:
    """Find renames that reach another skill with the old name, to which a reference may lead just as well."""
    skills = [path for path in upstream if path.endswith(_SKILL)] if spec.renames else []
    for delta in spec.renames:
        own = delta.must_change()[0]
        for twin in skills:
            if (
                twin != own
                and twin.endswith(f"/{delta.folder.rpartition('/')[2]}{_SKILL}")
                and delta.files.matches(twin)
            ):
                problem = f"cannot tell the references to {delta.folder} from those to {twin.removesuffix(_SKILL)}."
                advice = 'Add "!FOLDER/**" to its files, for each folder whose text means the second skill.'
                yield delta.finding(Code.COLLISION, spec.mounted(twin), problem, advice)
