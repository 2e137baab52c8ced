"""Plugins made at random, from the ways in which people write skills, agents and manifests."""

import json

from tests.world import as_bytes

DESCRIPTIONS = [
    *["Brews tea.", '"Brews: tea."', "'Brews tea.'", ">\n  Brews\n  tea.", "|-\n  Brews: tea.", "Brews\n  tea."] * 3,
    *["Use when: thirsty", "Use when: thirsty\n  or cold", "Ends so:", '"Unclosed', '"Half" quoted', '"Half" as: it'],
    *[
        "`brew` it",
        "@ home",
        "*Bold* tea",
        "% proof",
        "- dashed",
        "> quoted",
        "| piped",
        "{cups} of it",
        "[tea] for [two]",
    ],
    *["[a, b]", "\n  a: b", "12", "true", "~", "", '""', '" "', "x" * 1500, "Tea # green", "Before --- after", "Té ☕"],
    *["It's hot: blow", "https://tea.example/pot", '"Bad \\q escape"', "a: b # c", "null"],
]
NAMES = [*["NAME"] * 8, "other-NAME", "Capital NAME", '""', "'NAME'", "NAME" + "x" * 64, "[NAME]"]
MORE = [
    *[f"disable-model-invocation: {value}" for value in ("true", "true", '"true"', "True", "yes", "1", "false", "y")],
    *["user-invocable: false", "when_to_use: At five.", "icon: pot", "readonly: true", "is_background: true"],
    *["metadata:\n  a: 1", "metadata:\n  a: 1\n  a: 2", "metadata: text", "metadata: {a: b}", "metadata:\n\ta: b"],
    *["metadata:\n  a: b: c", "argument-hint: [cups] [minutes]", "argument-hint: <time: 3m>", "tags: [a, b]"],
    *["description: Again.", "x: 1\nx: 2", "a stray line", "# a comment", "", "step2: a: b", "model: inherit"],
]
FRAMES = [
    *["---\nHEADER\n---\nBody.\n"] * 14,
    *["\ufeff---\nHEADER\n---\nBody.\n", "\n---\nHEADER\n---\n", " ---\nHEADER\n---\n", "--- \nHEADER\n--- \nBody.\n"],
    *["---\nHEADER\n---", "---\nHEADER\n", "---\nHEADER\n----\nBody.\n", "Body.\n", "", "---\n---\nBody.\n"],
]
PLACES = [
    *["skills/NAME"] * 12,
    "skills/group/NAME",
    "skills/.dot/NAME",
    "skills/a/b/c/d/e/NAME",
    "skills/a/b/c/d/e/f/NAME",
]
POLICIES = [
    *[
        f"policy:\n  allow_implicit_invocation: {value}\n"
        for value in ("false", "false", "False", "no", '"false"', "true")
    ],
    *[
        "policy: {allow_implicit_invocation: false}",
        "\ufeffpolicy:\r\n  allow_implicit_invocation: false\r\n",
        "policy: [",
    ],
    "interface: 3\npolicy: {allow_implicit_invocation: false}",
    "interface:\n  display_name: Tea\n",
]
CLAUDE_MANIFESTS = [
    *[{}] * 6,
    *[{"skills": "./more"}, {"skills": ["./more/"]}, {"skills": "more"}, {"skills": ["./../more"]}, {"version": 1}],
    *[{"agents": ["./agents/a0.md"]}, {"agents": "./agents"}, {"agents": []}, {"name": "a pot"}, {"colour": "green"}],
]


def markdown(random, name):
    rows = [f"name: {random.choice(NAMES)}"] if random.random() < 0.9 else []
    rows += [f"description: {random.choice(DESCRIPTIONS)}"] if random.random() < 0.95 else []
    rows += random.sample(MORE, random.choice([0, 0, 1, 1, 2]))
    if "user-invocable: false" in rows:  # a skill that nobody can start is in none of Claude Code's lists
        rows = [row for row in rows if not row.startswith("disable")]
    text = random.choice(FRAMES).replace("HEADER", "\n".join(rows)).replace("NAME", name)
    text = text.replace("\n", "\r\n") if random.random() < 0.2 else text
    return random.choice([*[text.encode()] * 20, text.encode() + b"\xe9 ", text.encode("utf-16")])


def write_plugin(root, random, host, skills=40):
    manifest = {"name": "tea"} | (random.choice(CLAUDE_MANIFESTS) if host == "claude" else {})
    files = {f".{host}-plugin/plugin.json": json.dumps(manifest)}
    for name in [f"s{number}" for number in range(skills)]:
        folder = random.choice([*PLACES, *(["more/NAME"] if host == "claude" else [])]).replace("NAME", name)
        files[f"{folder}/{'SKILL.md' if random.random() < 0.97 else 'skill.md'}"] = markdown(random, name)
        if random.random() < 0.3:
            files[f"{folder}/agents/openai.yaml"] = random.choice(POLICIES)
    files["more/extra/SKILL.md"] = "---\ndescription: More tea.\n---\n"
    for name in [f"a{number}" for number in range(skills // 4)]:
        files[f"agents/{'team/' if name == 'a1' else ''}{name}.md"] = markdown(random, name)
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(as_bytes(content))
    (root / "skills/linked").mkdir()
    (root / "skills/linked/SKILL.md").symlink_to("../../more/extra/SKILL.md")
    if "skills" in manifest:  # Claude Code loads one file once
        (root / "skills/linked/SKILL.md").unlink()
