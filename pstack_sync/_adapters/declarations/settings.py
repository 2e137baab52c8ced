"""`port.yaml`, read into a `Spec` with no deltas."""

from pstack_sync._adapters.declarations.document import Map
from pstack_sync._adapters.declarations.mistakes import Mistakes, read_checked
from pstack_sync._core.spec import Extends, Pin, Spec
from pstack_sync._values import paths
from pstack_sync._values.errors import ConfigError
from pstack_sync._values.files import File
from pstack_sync._values.findings import Place
from pstack_sync._values.globs import Globs
from pstack_sync._values.hosts import DEFAULT_HOST, HOSTS
from pstack_sync._values.urls import refuse_unsafe_url


def read_settings(path: str, file: File) -> Spec:
    document, mistakes = read_checked(path, file, "port")
    if not isinstance(document, Map):
        mistakes.refuse()
    spoilt = mistakes.spoilt()
    followed = "extends" if "extends" in document else "upstream"
    source = document[followed] if isinstance(document.get(followed), Map) else Map(path, 1)
    if "url" in source and (followed, "url") not in spoilt:
        with mistakes.at(source.place("url")):
            refuse_unsafe_url(source["url"], f"{source.place('url')}: ")
    folders = set()
    for folder in () if followed == "extends" or ("upstream", "paths") in spoilt else source.get("paths", ()):
        with mistakes.at(source.place("paths")):
            folders.add(relative(folder, source.place("paths")))
    if followed == "extends":
        with mistakes.at(document.place("extends")):
            _check_extending(document)
    output = _output(document, mistakes)
    mounts = _mounts(document, output, mistakes)
    host = _host(document, mistakes)
    mistakes.refuse()
    pin = Pin(source["url"], source["rev"].lower(), tuple(sorted(folders)), source.get("track"))
    drop = [typed] if isinstance(typed := source.get("drop") or [], str) else typed
    extends = Extends(pin, tuple(dict.fromkeys(drop)), source.place("drop"), mounts, bool(host))
    return Spec(
        "",
        Pin("", "", ()) if followed == "extends" else pin,
        output,
        mounts,
        ignore=Globs(tuple(glob.removesuffix("/") for glob in globs(document.get("ignore") or []))),
        host=host or DEFAULT_HOST,
        tested_with=dict(document.get("tested_with", {})),
        format=document["format"],
        extends=extends if followed == "extends" else None,
    )


def _check_extending(document: Map) -> None:
    if "upstream" in document:
        raise ConfigError(f"{document.place('upstream')}: a port that extends another has its pin. Delete upstream.")
    if document.get("format") == 1:
        raise ConfigError(f"{document.place('extends')}: extends came with format 2. Write `format: 2`.")


def _host(document: Map, mistakes: Mistakes) -> str:
    typed: str = "" if ("host",) in mistakes.spoilt() else document.get("host", "")
    if typed and typed not in HOSTS:
        with mistakes.at(place := document.place("host")):
            return paths.join(paths.DELTAS, relative(typed, place).removeprefix(f"{paths.DELTAS}/"))
    return typed


def _output(document: Map, mistakes: Mistakes) -> str:
    """The default stands in for a wrong one, so that the mounts can still be checked."""
    if "output" in document and ("output",) not in mistakes.spoilt():
        with mistakes.at(place := document.place("output")):
            output = relative(document["output"], place)
            refuse_reserved(output, place, "extends" in document)
            return output
    return "vendor/port"


def _mounts(document: Map, output: str, mistakes: Mistakes) -> dict[str, str]:
    declared = document["mount"] if isinstance(document.get("mount"), Map) else Map(document.file, 1)
    mounts: dict[str, str] = {}
    spoilt = mistakes.spoilt()
    for typed in [typed for typed in declared if ("mount", typed) not in spoilt]:
        with mistakes.at(place := declared.place(typed)):
            if (source := mount_source(typed, place)) in mounts:
                raise ConfigError(f"{place}: {source} is mounted twice. Delete one.")
            mounts[source] = relative(declared[typed], place)
            refuse_reserved(paths.join(output, mounts[source]), place, "extends" in document)
    return mounts


def globs(value: str | list[str]) -> tuple[str, ...]:
    return tuple(glob.removeprefix("./") for glob in ([value] if isinstance(value, str) else value))


def relative(typed: str, place: Place | str) -> str:
    """A path as the tool holds it: no leading `./`, no trailing slash, and empty for `.`."""
    path = "/".join(part for part in typed.split("/") if part not in ("", "."))
    if typed.startswith("/") or not paths.is_safe(path):
        raise ConfigError(f"{place}: {typed} reaches outside the port or into .git. Use a relative path without `..`.")
    return path


def mount_source(typed: str, place: Place | str) -> str:
    inside = typed.removeprefix(paths.ADDED)
    return typed.removesuffix(inside) + relative(inside, place)


def refuse_reserved(path: str, place: Place, extending: bool = False) -> None:
    if paths.is_reserved(path, extending):
        raise ConfigError(f"{place}: {path} holds the port's declarations or records, not output. Choose another path.")
