"""The skills and the agents that a described loader takes from a plugin, and what the loader drops or ignores."""

import posixpath
from collections.abc import Iterator

from pstack_sync._adapters.hosts.agent_skills import CUT_SHORT, is_cut_short
from pstack_sync._adapters.hosts.loader.frontmatter import Header, read_header, read_yaml
from pstack_sync._adapters.hosts.loader.settings import Loader
from pstack_sync._adapters.hosts.package import Agent, Package, Skill
from pstack_sync._core.piisms import readable
from pstack_sync._text.frontmatter import is_true, text_value
from pstack_sync._values import paths
from pstack_sync._values.files import File
from pstack_sync._values.findings import Code
from pstack_sync._values.parts import Kind

SKILL_FILE = "SKILL.md"
_HIDING_KEY = "disable-model-invocation"


def read_skills(package: Package, loader: Loader) -> list[Skill]:
    among = sorted({*package.members(Kind.SKILLS), *[at for at in package.files if paths.within(at, Kind.SKILLS)]})
    files = [at for at in among if posixpath.basename(at).lower() == "skill.md" and package.files[at].mode.regular]
    missed = {path: why for path in files if (why := _why_not_found(package, path, loader))}
    homes = {posixpath.dirname(path) for path in files if path not in missed} - {*package.declared[Kind.SKILLS]}
    for path in [path for path in missed if homes.isdisjoint(paths.parents(path))]:  # the others are a skill's samples
        package.fault(Code.SKILL, path, f"{loader.host.name} does not find this skill: {missed[path]}.")
    skills = [skill for path in files if path not in missed and (skill := _read_skill(package, path, loader))]
    _note_twins(package, Code.SKILL, skills)
    return skills


def _why_not_found(package: Package, path: str, loader: Loader) -> str:
    tops = [top for top in package.declared[Kind.SKILLS] if paths.within(path, top)]
    if posixpath.basename(path) != SKILL_FILE:
        return f"it looks only for the name {SKILL_FILE}"
    if not tops:
        return "the manifest names other folders for skills"
    folders = paths.below(path, top := max(tops, key=len)).split("/")[:-1]
    if len(folders) > loader.depth:
        return f"it looks only at {paths.join(top, 'NAME/' * loader.depth)}{SKILL_FILE}"
    if folders and loader.depth == 1 and paths.join(top, SKILL_FILE) in package.files:
        return f"it takes {top or 'the folder'} for one skill, since that has a {SKILL_FILE}"
    if "dot-folders" in loader.skips and any(folder.startswith(".") for folder in folders):
        return "it passes over a folder whose name starts with a dot"
    return "it passes over a file that is a symlink" if "symlinks" in loader.skips and path in package.links else ""


def _read_skill(package: Package, path: str, loader: Loader) -> Skill | None:
    header, home = read_header(package.files[path], path, loader), posixpath.dirname(path)
    by_folder = loader.names_by_folder and home not in package.declared[Kind.SKILLS]
    name = ("" if by_folder else header.text("name")) or (package.root / path).parent.name
    if problem := header.problem or next(_skill_problems(header, name, loader), ""):
        package.fault(Code.SKILL, path, f"{loader.host.name} does not give the model this skill: {problem}.", 1)
        return None
    is_hidden = _is_hidden(package, path, header, loader)
    # The key may stand in a part of the frontmatter that the loader does not reach.
    asks = is_true(header.text(_HIDING_KEY)) if header.node(_HIDING_KEY) else asks_to_be_hidden(package.files[path])
    if asks and not is_hidden:
        package.fault(Code.SKILL, path, _not_hidden(loader), header.line(_HIDING_KEY))
    if (description := header.node("description")) and is_cut_short(description, header.source):
        package.note(Code.SKILL, path, CUT_SHORT, header.line("description"))
    _note_ignored(package, Code.SKILL, path, header, loader)
    return Skill(name, path, header.text("description"), not is_hidden, Kind.SKILLS not in package.unlisted)


def _skill_problems(header: Header, name: str, loader: Loader) -> Iterator[str]:
    yield from header.misshapen(loader.shapes)
    if loader.described_by and not any(map(header.text, loader.described_by)):
        yield "it needs a description that is text"
    if loader.needs_name and not header.text("name"):
        yield "it needs a name"
    if loader.longest_name and len(name) > loader.longest_name:
        yield f"its name is longer than {loader.longest_name} characters"


def _is_hidden(package: Package, path: str, header: Header, loader: Loader) -> bool:
    if not (hiding := loader.hiding):
        return False
    if hiding.file:
        file = package.files.get(at := paths.join(posixpath.dirname(path), hiding.file))
        header = read_yaml((file and readable(file)) or "", at)
        if problem := header.problem or next(header.misshapen(hiding.shapes), ""):
            package.fault(Code.SKILL, at, f"{loader.host.name} ignores this file: {problem}.")
            return False
    return hiding.value.matches_whole(header.written(hiding.key))


def asks_to_be_hidden(skill: File) -> bool:
    return is_true(text_value(readable(skill) or "", _HIDING_KEY))


def _not_hidden(loader: Loader) -> str:
    step = "Delete the key if that is acceptable."
    if (hiding := loader.hiding) and hiding.file:
        step = f"Hide the skill with {hiding.key} in its {hiding.file}, or delete the key."
    elif hiding:
        step = "Take any --- out of the values above the key."
    return f"{loader.host.name} ignores {_HIDING_KEY} here, so the model may start this skill unasked. {step}"


def _note_ignored(package: Package, code: Code, path: str, header: Header, loader: Loader) -> None:
    known = {*loader.host.named(f"{code}_keys"), *([_HIDING_KEY] if code is Code.SKILL else ())}
    ignored = sorted({key for key, _ in header.members} - known)
    limits = [key for key in ignored if key in loader.ignored_limits and is_true(header.text(key))]
    for key in limits:
        package.fault(code, path, f"{loader.host.name} ignores {key}. {loader.ignored_limits[key]}", header.line(key))
    if others := [key for key in ignored if key not in limits]:
        package.note(code, path, f"{loader.host.name} ignores {', '.join(others)}.", header.line(others[0]))


def _note_twins(package: Package, code: Code, resources: list[Skill] | list[Agent]) -> None:
    first: dict[str, str] = {}
    for resource in resources:
        if (other := first.setdefault(resource.name, resource.path)) != resource.path:
            package.fault(code, resource.path, f"{other} has the name {resource.name} too. Rename one of the two.")


def read_agents(package: Package, namespace: str, loader: Loader) -> list[Agent]:
    """Return the agents under their full names. An agent's alias is its bare name, which does not start it."""
    files = {*package.members(Kind.AGENTS), *[at for at in package.files if paths.within(at, Kind.AGENTS)]}
    agents = []
    for path in sorted(at for at in files if at.lower().endswith(".md") and package.files[at].mode.regular):
        header = read_header(package.files[path], path, loader)
        name = header.text("name") or posixpath.basename(path)[:-3]
        tops = [top for top in package.declared[Kind.AGENTS] if paths.within(path, top)]
        folders = paths.below(path, tops[0]).split("/")[:-1] if tops else []
        if not (loader.agent_models and tops):
            why = "the manifest names other files" if loader.agent_models else "it loads no agents from a plugin"
            package.note(Code.AGENT, path, f"{loader.host.name} does not load this agent: {why}.")
        else:
            _check_agent(package, path, header, loader)
        is_loaded = bool(loader.agent_models and tops) and Kind.AGENTS not in package.unlisted
        agents.append(Agent(namespace + ":".join([*folders, name]), path, (name,), is_loaded))
    _note_twins(package, Code.AGENT, [agent for agent in agents if agent.loaded])
    return agents


def _check_agent(package: Package, path: str, header: Header, loader: Loader) -> None:
    host, model = loader.host.name, header.text("model")
    if header.problem and (readable(package.files[path]) or "---").lstrip().startswith("---"):
        message = f"{host} loads this agent without its name, its description or any limit: {header.problem}."
        package.fault(Code.AGENT, path, message, 1)
    elif not header.text("description"):
        package.note(Code.AGENT, path, "This agent has no description, so the model cannot tell when to start it.", 1)
    if model and loader.agent_models and not loader.agent_models.matches_whole(model):
        message = f"{host} has no model {model}, so a launch fails. Name one of its models, or delete the key."
        package.fault(Code.AGENT, path, message, header.line("model"))
    _note_ignored(package, Code.AGENT, path, header, loader)
