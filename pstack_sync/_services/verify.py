"""Verifying a port with its base."""

from pstack_sync._adapters.declarations.layer import load_own
from pstack_sync._adapters.declarations.load import load_spec, read_base
from pstack_sync._core.proof import OF_BASE
from pstack_sync._core.verify import Verdict, untraceable, verify_spec
from pstack_sync._values.files import Reader
from pstack_sync._values.memo import Memo


def verify(reader: Reader, memo: Memo) -> Verdict:
    own = load_own(reader, memo)
    if not own.extends:
        return verify_spec(own, reader, memo)
    base, tampering = read_base(own.extends, reader, memo)
    if base is None:
        return untraceable(own, OF_BASE, tampering, reader, memo)
    verdict = verify_spec(load_spec(reader, memo), reader, memo)
    return verdict._replace(findings=(*tampering, *verdict.findings))
