"""Keep a port in step with its upstream, and prove it. The public names are loaded on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pstack_sync._commands.add_source import AddSourceResult
    from pstack_sync._commands.adopt import AdoptResult
    from pstack_sync._commands.demo import DemoStep
    from pstack_sync._commands.doctor import DoctorResult
    from pstack_sync._commands.explain import ExplainResult
    from pstack_sync._commands.init import InitResult
    from pstack_sync._commands.parity_report import ReportResult
    from pstack_sync._commands.record import RecordResult
    from pstack_sync._commands.review import ReviewResult
    from pstack_sync._commands.schema import SchemaResult
    from pstack_sync._commands.tidy import TidyResult
    from pstack_sync._commands.verify_guards import GuardsResult
    from pstack_sync._commands.verify_sync import VerifyResult
    from pstack_sync._services.groups import ReviewGroup
    from pstack_sync._services.scan import CheckResult
    from pstack_sync._services.sync import SyncResult
    from pstack_sync._services.update.move import UpdateResult
    from pstack_sync._values.errors import ConfigError, LimitError, PortError, UpstreamError
    from pstack_sync._values.findings import Code, FileClass, Finding, Result
    from pstack_sync.api import Port

__version__ = "0.1.0"

__all__ = [
    "AddSourceResult",
    "AdoptResult",
    "CheckResult",
    "Code",
    "ConfigError",
    "DemoStep",
    "DoctorResult",
    "ExplainResult",
    "FileClass",
    "Finding",
    "GuardsResult",
    "InitResult",
    "LimitError",
    "Port",
    "PortError",
    "RecordResult",
    "ReportResult",
    "Result",
    "ReviewGroup",
    "ReviewResult",
    "SchemaResult",
    "SyncResult",
    "TidyResult",
    "UpdateResult",
    "UpstreamError",
    "VerifyResult",
]

_HOMES = {
    "AddSourceResult": "_commands.add_source",
    "AdoptResult": "_commands.adopt",
    "CheckResult": "_services.scan",
    "Code": "_values.findings",
    "ConfigError": "_values.errors",
    "DemoStep": "_commands.demo",
    "DoctorResult": "_commands.doctor",
    "ExplainResult": "_commands.explain",
    "FileClass": "_values.findings",
    "Finding": "_values.findings",
    "GuardsResult": "_commands.verify_guards",
    "InitResult": "_commands.init",
    "LimitError": "_values.errors",
    "Port": "api",
    "PortError": "_values.errors",
    "RecordResult": "_commands.record",
    "ReportResult": "_commands.parity_report",
    "Result": "_values.findings",
    "ReviewGroup": "_services.groups",
    "ReviewResult": "_commands.review",
    "SchemaResult": "_commands.schema",
    "SyncResult": "_services.sync",
    "TidyResult": "_commands.tidy",
    "UpdateResult": "_services.update.move",
    "UpstreamError": "_values.errors",
    "VerifyResult": "_commands.verify_sync",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
