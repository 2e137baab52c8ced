"""`override`: a whole file from `deltas/` in place of upstream's."""

from pstack_sync._core.deltas.delta import NOTHING, Delta, Effect, Entry
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File, Mode, Tree


class Override(Delta):
    kind = "override"
    baselined = True
    replaces_whole = True

    def configure(self, entry: Entry, available: Tree) -> None:
        if len(self.files.patterns) != 1 or not self.files.named():
            raise ConfigError(f"{self.where}: an override names one file, with no wildcard.")
        self.top, self.copied = self.source(available)
        if self.top not in self.copied:
            raise ConfigError(f"{self.where}: {self.top} is a folder. Name one file in it.")

    def apply(self, upstream: File, mode: Mode, text: str | None) -> Effect:
        return Effect(1, data=self.copied[self.top].data, hides=upstream.blob) if mode.regular else NOTHING

    def giving(self, text: str, wanted: str) -> Delta:
        from pstack_sync._text.diff import with_view  # only a merge needs the diff

        source = self.copied[self.top]
        edited = File(with_view(source.text() or "", wanted).encode(), source.mode)
        return Override(self.entry, self.place, {self.top: edited})
