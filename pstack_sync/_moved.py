"""Each module path of release a1b921b, and the modules that hold its names now."""

import warnings
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "adopt": "_commands.adopt.declare",
    "adopt.accidents": "_commands.adopt.accidents",
    "adopt.base": "_commands.adopt.base_commit",
    "adopt.foreign": "_commands.adopt.pi_deltas",
    "adopt.layout": "_commands.adopt.layout",
    "adopt.mounts": "_commands.adopt.mounts",
    "baselines": "_core.baselines",
    "check": "_commands.check_piisms.command",
    "classify": "_core.classify",
    "cli": "_cli",
    "cli.app": "_cli.app _cli.entry",
    "cli.checking": "_cli.checking",
    "cli.guard_table": "_commands.verify_guards.command _cli.released",
    "cli.output": "_cli.released _cli.output _cli.summaries",
    "cli.pages": "_cli",
    "cli.pages.comment": "_text.comment",
    "cli.pages.parity_html": "_commands.parity_report.html_page _commands.parity_report.released",
    "cli.pages.parity_markdown": "_commands.parity_report.markdown_page",
    "cli.pages.update_page": "_cli.released _commands.update.command",
    "cli.pages.wording": "_commands.parity_report.wording _commands.parity_report.released",
    "cli.reviewing": "_cli.reviewing",
    "cli.session": "_cli.released _cli.session",
    "cli.starting": "_cli.starting _cli.released",
    "cli.syncing": "_cli.syncing",
    "cli.tour": "_cli.released",
    "deltas": "_core.deltas _core.deltas.kinds.add _core.deltas.kinds.exclude _core.deltas.kinds.override",
    "deltas.add": "_core.deltas.kinds.add",
    "deltas.base": "_core.deltas.delta _core.deltas.anchoring",
    "deltas.chmod": "_core.deltas.kinds.chmod",
    "deltas.exclude": "_core.deltas.kinds.exclude",
    "deltas.frontmatter": "_core.deltas.kinds.frontmatter",
    "deltas.insert": "_core.deltas.kinds.insert",
    "deltas.override": "_core.deltas.kinds.override",
    "deltas.replace": "_core.deltas.kinds.replace",
    "deltas.span": "_core.deltas.kinds.span",
    "derive": "_core.derive.proposals",
    "derive.anchors": "_core.derive.anchors",
    "derive.draft": "_core.derive.draft",
    "derive.repeats": "_core.derive.repeats",
    "doctor": "_commands.doctor.command",
    "doctor.agents": "_adapters.hosts.pi.agents",
    "doctor.loading": "_adapters.hosts.pi.loading",
    "doctor.package": "_adapters.hosts.pi.manifest",
    "doctor.references": "_commands.doctor.references",
    "doctor.skills": "_adapters.hosts.pi.skills",
    "explain": "_commands.explain",
    "git": "_adapters.git",
    "git.objects": "_adapters.git.objects _adapters.git.history",
    "git.process": "_adapters.git.process _adapters.git.transfer",
    "git.upstream": "_adapters.git.upstream",
    "git.working_copy": "_adapters.git.working_copy _adapters.git.history",
    "guards": "_commands.verify_guards.trials",
    "guards.cores": "_commands.verify_guards.cores",
    "guards.declarations": "_commands.verify_guards.declarations",
    "guards.files": "_commands.verify_guards.files",
    "guards.mutant": "_commands.verify_guards.mutant",
    "guards.text": "_commands.verify_guards.text",
    "init": "_commands.init",
    "lock": "_core.lock",
    "markdown": "_text.markdown",
    "patterns": "_text.patterns",
    "piisms": "_core.piisms _core.host_rules",
    "port": "_core.spec",
    "proof": "_core.proof",
    "provenance": "_core.provenance",
    "realpi": "_adapters.hosts.pi.program",
    "record": "_commands.record.edits",
    "record.declarations": "_commands.record.declarations",
    "records": "_core.last_sync",
    "render": "_core.render.pipeline",
    "render.facts": "_core.render.facts",
    "render.fit": "_core.render.fit",
    "render.layout": "_core.render.layout",
    "render.result": "_core.render.rendered",
    "render.translate": "_core.render.translate",
    "report": "_commands.parity_report.build",
    "report.fidelity": "_commands.parity_report.fidelity _commands.parity_report.released",
    "report.model": "_commands.parity_report.model _commands.parity_report.figures",
    "report.since": "_commands.parity_report.since",
    "sample": "_commands.demo.sample",
    "scaffold": "_adapters.scaffold",
    "snapshot": "_core.snapshot",
    "spec": "_adapters.declarations.load _adapters.declarations.own _adapters.declarations.settings",
    "spec.document": "_adapters.declarations.document",
    "spec.host": "_adapters.declarations.hosts _adapters.hosts.pi.names",
    "spec.schema": "_adapters.declarations.schemas _adapters.declarations.mistakes",
    "spec.write": "_adapters.declarations.write _text.yaml_values _adapters.declarations.rewrite_settings",
    "sync": "_commands.sync_upstream.command _commands.sync_upstream.released _commands.sync_upstream.settle",
    "sync.plan": "_core.plan.decide",
    "textdiff": "_text.diff",
    "update": "_commands.update.move",
    "update.files": "_commands.update.files",
    "update.fixes": "_commands.update.fixes",
    "update.newtext": "_commands.update.new_piisms",
    "update.passages": "_commands.update.passages",
    "update.questions": "_commands.update.questions",
    "update.sides": "_commands.update.sides",
    "update.vocabulary": "_commands.update.vocabulary",
    "values": "_values",
    "values.edits": "_text.edits",
    "values.errors": "_values.errors",
    "values.files": "_values.files _values.changes",
    "values.findings": "_values.findings",
    "values.globs": "_values.globs",
    "values.limits": "_values.limits",
    "values.memo": "_values.memo",
    "values.paths": "_values.paths",
    "values.safetext": "_text.safetext",
    "values.urls": "_values.urls",
    "verify": "_commands.verify_sync _core.verdict",
    "workspace": "_adapters.workspace.locate",
    "workspace.folder": "_adapters.workspace.folder",
    "workspace.transaction": "_adapters.workspace.transaction",
    "yamlnodes": "_text.yaml_nodes",
}


def _homes(former: str) -> list[ModuleType]:
    return [import_module(f"pstack_sync.{home}") for home in MOVED[former.partition(".")[2]].split()]


class _Former(ModuleType):
    def __getattr__(self, name: str) -> ModuleType:
        """A package had imported its own modules."""
        if find_spec(f"{self.__name__}.{name}") is None:
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return import_module(f"{self.__name__}.{name}")

    def __setattr__(self, name: str, value: object) -> None:
        """A caller's patch reaches the new modules too."""
        if isinstance(value, _Former):  # importing `sync.plan` must not replace the function `plan`
            vars(self).setdefault(name, value)
            return
        super().__setattr__(name, value)
        for home in [] if name.startswith("__") else _homes(self.__name__):
            if name in vars(home):
                setattr(home, name, value)


class _Loader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Former(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        former = module.__name__
        warnings.warn(f"{former} has moved, and is no longer public. Use pstack_sync.Port.", DeprecationWarning, 2)
        for home in _homes(former):
            for name, value in vars(home).items():
                if not name.startswith("__") and not (isinstance(value, ModuleType) and find_spec(f"{former}.{name}")):
                    vars(module).setdefault(name, value)


def find_spec(name: str) -> ModuleSpec | None:
    loader: Any = _Loader()
    return ModuleSpec(name, loader, is_package=True) if name.partition(".")[2] in MOVED else None
