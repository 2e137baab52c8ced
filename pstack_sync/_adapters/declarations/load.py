"""All of a port's declarations: its own, on top of its base's if it has one."""

from pstack_sync._adapters.declarations.base import known_base, read_base
from pstack_sync._adapters.declarations.own import load_own, wrong_provides
from pstack_sync._core.extending import on_top
from pstack_sync._core.spec import Base, Spec
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import Reader
from pstack_sync._values.memo import Memo


def load_spec(reader: Reader, memo: Memo) -> Spec:
    """The base is the vendored one, unless this run has read it already."""
    own = load_own(reader, memo)
    if not (extends := own.extends):
        return own

    def vendored() -> Base:
        base, findings = read_base(extends.pin, reader, memo)
        if base is None:
            raise ConfigError(
                f"The base at {extends.pin.rev[:7]} is not vendored as it should be. {findings[0].message}"
            )
        return base

    def layered() -> Spec:
        spec = on_top(own, known_base(extends.pin, memo, vendored))
        wrong_provides(spec).refuse()
        return spec

    return memo.of(("layered", own.digest), layered)
