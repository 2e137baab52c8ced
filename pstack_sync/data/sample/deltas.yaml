# yaml-language-server: $schema=schemas/deltas.json
deltas:
  - id: task-tool
    kind: replace
    files: "**/*.md"
    find: the Task tool
    with: a subagent
    reason: Pi delegates through its subagent tool.
  - id: model-slugs
    kind: replace
    files: "**/*.md"
    regex: '`[a-z]+-[\d.]+-thinking-\w+`'
    with: your own model
    reason: Cursor's slugs fail on Pi. The rule is on their shape, so the next one needs no change here.
  - id: ask-in-chat
    kind: replace
    files: shipkit/skills/release/SKILL.md
    find: with AskQuestion
    with: in chat, and do not go on until the user answers
    reason: Pi has no question tool.
  - id: user-skill-folder
    kind: replace
    files: "**/*.md"
    find: ~/.cursor/skills
    with: ~/.pi/agent/skills
    reason: Pi reads a user's skills from its agent folder.
capabilities:
  - id: questions
    feature: Questions with a picker
    mechanism: A question in chat.
    status: host difference
    evidence: not observed
