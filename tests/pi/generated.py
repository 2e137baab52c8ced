"""Seeded packages, with the headers, layouts and manifests that people write, right and wrong."""

import json
import os

SKILL_LINES = [
    *("description: Makes tea.", "description: 'Makes: tea'", "description: Makes: tea", "description: 12"),
    *("description:", "description: >\n  Makes\n  tea.", "description: |-\n  Tea.", "description: [tea]"),
    *('description: "Makes\ntea."', 'description: "Makes\n tea."', "description: Makes\n  tea.", "description: no"),
    *("description: `tea` first", "description: Tea # hot", 'description: "Tea"# hot', 'description: "Tea" hot'),
    *("description: 0x1F", "description: .inf", "description: ' '", "description: Tea\x07\u2028pot", "description: ~"),
    *("description:\tTea", "description: - tea", "description: *tea", "description: &a Tea", "description: {a}"),
    *(f"description: {'é' * 1025}", 'description: "a\\qb"', "description: 1_000", "description: 2024-01-01"),
]
MORE_LINES = [
    *("name: other", "name: Two Words", "name: 7", "name: UPPER", "name:", "license: MIT", "# a comment", ""),
    *(f"disable-model-invocation: {it}" for it in ("true", "True", '"true"', "yes", "false", "[true]")),
    *("metadata:\n  a: 1\n  a: 2", "metadata:\n  a: 1\n  b: 2", "metadata: {a: 1, a: 2}", "metadata:\n\ta: 1"),
    *("tags: [a,\nb]", "tags: [\n  a,\n]", "tags:\n- a\n- b", 'tags:\n- "a\nb"', "hint: [a] [b]", "hint: <file>"),
    *("urls: [http://a.invalid/b]", "metadata:\n  a: 'b\n  c'", "stray words", "...", "description: Again."),
]
AGENT_LINES = [
    *("async: yes", "async: true", 'async: "false"', "async:", "fast: 1", "advertise: false # no", "advertise: true"),
    *(f"timeoutMs: {it}" for it in ("10m", "600000", "0", "1e3", "1.5", "-1", "0x10", "")),
    *("toolTimeoutMs: 2147483648", "toolTimeoutMs: 5", "outputMode: file", "outputMode: file-only"),
    *("acceptanceRole: reader", "acceptanceRole: writer", "acceptanceRole:", "fallbackModels: a/b", "thinking: odd"),
    *('toolBudget: {"hard": 3}', "toolBudget: 3", "outputSchema: {type: object}", "launcher: a b", "launcher: nice"),
    *("permission:\n  read: allow", "permissions:\n  bash: deny", "permissions:\n\n  # why\n  edit: maybe"),
    *("runner:\n  type: pi", "runner:\n  type: external-cli\n  command: cat", "runner: other", "machine: far"),
    *(
        "runner:\n  type: external-job",
        "tools: read, bash",
        "tools:\n  - read",
        "model: a/b",
        "allowNestedSubagents: 2",
    ),
    *("package: My Kit", "package: ???", "package: a..b", "aliases: claude-code", "alias: pal", "name: codex-exec"),
    *("description:", "description: >\n  Folded.", "description: |\n  # Kept.", 'description: ""', "unknown: x"),
]
FOLDERS = ["bake", "brew", "cold/chill", "cold/freeze", "brew/inner", ".old/stew", "Loud", "cold/deep/ice", "x/bake"]
SOURCES = [
    *("./skills", "skills/", "./skills/bake", "skills/cold", "./skills/b?ke", "skills/*", "./skills/{bake,brew}*"),
    *("skills/{bake,brew}", "skills/**/SKILL.md", "skills/*/", "skills/[bc]*", "./skills/loose.md", "gone", "."),
    *(
        "skills/.old",
        "skills/.old/*",
        "skills/**",
        "library",
        "skills/*/SKILL.md",
        "skills/linked/*",
        "skills/@(bake|cold)/*",
    ),
]
OVERRIDES = [
    *("!brew", "!skills/cold", "!skills/cold/**", "!skills/b*", "!./skills/bake", "!skills/{bake,brew}", "!*.md"),
    *("!**/ice", "!SKILL.md", "!skills/bake/", "+skills/brew", "+./skills/bake/SKILL.md", "+brew", "+skills/b*"),
    *("-skills/bake", "-./skills/cold", "-skills/loose.md", "!loud", "!**/stew/**"),
]
IGNORED = ["bake/", "/chill", "loud", "*.md", "SKILL.md", "cold/*\n!cold/chill", "ice/", "# none", "b*\n!brew", "deep"]
LINKS = {
    "skills/linked": "../library/soak",
    "skills/twin": "bake",
    "skills/lost": "../nowhere",
    "agents/more": "../crew",
}
AGENT_LISTS = [["./agents"], ["agents/"], ["agents", "crew"], ["./agents/*.md"], ["agents/a0.md"], "./agents", None]


def _saved(chance, text):
    return chance.choice([text] * 12 + [text.replace("\n", "\r\n"), f"\ufeff{text}", f"\n{text}", text[:-9]])


def _skill(chance):
    first = SKILL_LINES[0] if chance.random() < 0.6 else chance.choice(SKILL_LINES)
    return _saved(
        chance, "\n".join(["---", first, *chance.sample(MORE_LINES, chance.choice([0, 0, 1, 2])), "---\nDo.\n"])
    )


def _agent(chance, name):
    lines = [f"name: {name}", "description: Helps.", *chance.sample(AGENT_LINES, chance.choice([0, 1, 1, 2]))]
    return _saved(chance, "\n".join(["---", *lines, "---\nDo.\n"]))


def _manifest(chance):
    skills = [*chance.sample(SOURCES, chance.choice([1, 1, 2])), *chance.sample(OVERRIDES, chance.choice([0, 1, 2]))]
    pi = chance.choice([{"skills": skills}] * 7 + [{}, {"skills": "./skills"}, {"prompts": []}])
    agents = {"agents": listed} if (listed := chance.choice([["./agents"]] * 6 + AGENT_LISTS)) else {}
    document = {"pi": pi | {"subagents": agents}} if chance.random() < 0.7 else {"pi": pi, "pi-subagents": agents}
    return "\ufeff" * (chance.random() < 0.05) + json.dumps({"name": "kit", "version": "1.0.0"} | document)


def generate(root, chance):
    files = {f"skills/{folder}/SKILL.md": _skill(chance) for folder in ["bake", *chance.sample(FOLDERS, 6)]}
    files |= {path: _skill(chance) for path in ("skills/loose.md", "skills/cold/note.md", "library/soak/SKILL.md")}
    agents = ["agents/a0", "agents/a1", "agents/deep/a2", "agents/.dot/a3", "agents/a4.chain", "crew/a5"]
    files |= {f"{path}.md": _agent(chance, f"agent{number}") for number, path in enumerate(agents)}
    files["package.json"] = _manifest(chance)
    if chance.random() < 0.4:
        files[chance.choice(["skills/.gitignore", "skills/cold/.ignore", ".gitignore"])] = chance.choice(IGNORED)
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    for path in chance.sample(sorted(LINKS), chance.choice([0, 0, 1, 2])):
        os.symlink(LINKS[path], root / path)
    return root
