# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  - id: poteto-mode-header
    kind: frontmatter
    files: pstack/skills/poteto-mode/SKILL.md
    set: {name: poteto-mode}
    to_metadata: [mode, icon, color, reminder]
    reason: >-
      A skill's name is its command on Pi, and a name with a space has none. Pi does not know the other keys; the
      extension reads the mode and its reminder from metadata.
  - id: comment-sicko-name
    kind: frontmatter
    files: pstack/agents/comment-sicko.md
    set: {name: comment-sicko, aliases: Comment Sicko}
    reason: pi-subagents matches a name exactly. The alias keeps the spelling that the prose uses.
  - id: async-agents
    kind: frontmatter
    files: [pstack/agents/poteto-agent.md, cursor-team-kit/agents/ci-watcher.md]
    rename: {is_background: async}
    reason: pi-subagents calls this key async, and ignores the other.
  - id: ci-watcher-model
    kind: frontmatter
    files: cursor-team-kit/agents/ci-watcher.md
    set: {model: inherit}
    reason: Pi has no alias for a fast model, and the launch fails on one.
  - id: agent-context
    kind: frontmatter
    files: "*/agents/*.md"
    set:
      systemPromptMode: append
      inheritProjectContext: true
      inheritGlobalContext: true
      inheritSkills: true
      subagentOnlyExtensions: ../extensions/pstack.js, ../extensions/child.js
    reason: >-
      A custom agent starts with no base prompt, AGENTS.md files, skills or MCP servers. The two files
      give it the package's rules and tools, the paths of hidden skills and Pi's MCP support, in the foreground too.
  - id: no-acceptance-report
    kind: frontmatter
    files: "*/agents/*.md"
    set: {acceptanceRole: read-only}
    reason: Else pi-subagents tells each child to end with a JSON report, in place of the skill's format. It takes no tool away.
  - id: agents-that-delegate
    kind: frontmatter
    files: [pstack/agents/poteto-agent.md, pstack/agents/comment-sicko.md]
    set: {allowNestedSubagents: true}
    reason: Both run skills that launch subagents, and a child has no subagent tool without this.
  - id: long-running-agents
    kind: frontmatter
    files: "*/agents/*.md"
    set: {timeoutMs: 43200000}
    reason: pi-subagents stops a child after 30 minutes. A pull request's owner, a CI watch or a large review can need hours.
  - id: thermo-nuclear-read-only
    kind: frontmatter
    files: cursor-team-kit/agents/thermo-nuclear-code-quality-review.md
    set:
      excludeTools: edit, write
      subagentOnlyExtensions: ../extensions/pstack.js, ../extensions/child.js, ../extensions/read-only.js
    reason: It audits and reports, and only the agent's definition can take tools away and close the shell on Pi.
  - id: rule-headers
    kind: frontmatter
    files: cursor-team-kit/rules/*.mdc
    to_metadata: [alwaysApply]
    reason: Pi does not know the key. The extension reads it from metadata to decide which rules go in every request.
allow:
  - files: [rules/*.mdc, extensions/rules.js]
    text: alwaysApply
    reason: Upstream's key, kept as metadata. It is data that the extension reads, and no instruction to the model.
