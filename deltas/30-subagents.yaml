# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  - id: read-only-reviewers
    kind: replace
    files: [pstack/skills/how/SKILL.md, pstack/skills/interrogate/SKILL.md]
    regex: '`generalPurpose`(\n.*)\n- `readonly`: `true`'
    with: '`pstack-reader`, which is read-only\1'
    reason: pi-subagents ignores the read-only flag, and the child could still write. This agent lacks the tools, and its shell is read-only.
  - id: arena-judge-agent
    kind: replace
    files: pstack/skills/arena/SKILL.md
    find: readonly judge subagent
    with: read-only `pstack-reader` judge
    reason: Only an agent's definition makes a child read-only on Pi.
  - id: arena-runner-agent
    kind: replace
    files: pstack/skills/arena/SKILL.md
    find: "with `run_in_background: true`"
    with: 'with `agent: "pstack-worker"` and `async: true`'
    reason: A launch must name its agent on Pi.

  - id: mcp-readers
    kind: replace
    files: [pstack/skills/why/SKILL.md, pstack/skills/reflect/SKILL.md]
    find: generalPurpose
    with: pstack-reader
    reason: These children need MCP and must not write. The built-in agents list no MCP tools; this one keeps them.
  - id: why-investigator-mode
    kind: span
    files: &why pstack/skills/why/SKILL.md
    from: "`readonly`: `false` (agent mode). **Do"
    to: not a sandbox.
    with: >-
      `async`: `true`. This agent is read-only and keeps the MCP servers. **Do not swap in `delegate`,
      `scout` or `reviewer`.** They list no MCP tools, so an investigator could not reach its source. It gets only
      the MCP tools that are declared read-only, and its `gh` and other network commands need the user's permission. When
      an investigator reports a refused command or a missing tool, make that lookup yourself and add the result to its findings.
    reason: On Pi an agent's tool list decides MCP access, and read-only does not cost it.
  - id: why-synthesizer-mode
    kind: replace
    files: *why
    find: "`readonly`: `false` (agent mode)"
    with: "`async`: `true`"
    reason: Pi has no modes, and an async child loads the user's MCP servers.
  - id: why-synthesizer-mcp
    kind: span
    files: *why
    from: Readonly/Ask
    to: defeats that.
    with: The built-in agents list no MCP tools, so keep to this one.
    reason: On Pi an agent's tool list decides MCP access.
  - id: why-mcp-discovery
    kind: span
    files: *why
    from: from the Cursor environment
    to: enabled MCP servers.
    with: >-
      in this session: the system prompt's `mcp_servers` section, and any tools named `mcp__<server>__<tool>`. If it has
      neither, read the server names from `~/.pi/agent/mcp.json` and the project's `.pi/mcp.json`.
    reason: Pi declares MCP servers in the prompt and in mcp.json.
  - id: reflect-mode
    kind: replace
    files: &reflect pstack/skills/reflect/SKILL.md
    find: "agent mode (`readonly: false`)"
    with: "`async: true`"
    reason: Pi has no modes, and an async child loads the user's MCP servers.
  - id: reflect-mcp
    kind: replace
    files: *reflect
    find: readonly strips MCPs
    with: "`pstack-reader` keeps the tools that are declared read-only, and the built-in agents keep none"
    reason: On Pi an agent's tool list decides MCP access.
  - id: reflect-results
    kind: replace
    files: *reflect
    find: the `Task` response body
    with: their final message, which reaches you when each run ends
    reason: An async launch returns a receipt, and the result comes later.

  - id: poteto-call-defaults
    kind: replace
    files: &poteto pstack/skills/poteto-mode/SKILL.md
    find: agent mode (readonly strips MCP)
    with: an agent that keeps MCP (this package's do, the built-in ones do not)
    reason: On Pi an agent's tool list decides MCP access.
  - id: poteto-tier-models
    kind: replace
    files: *poteto
    find: " model (`inherit`)"
    with: " model (`inherit` until one is configured)"
    reason: The parent's model is only the default for these tiers, and not their strongest model.
  - id: plan-agent-type
    kind: span
    files: pstack/skills/poteto-mode/references/plan.md
    from: the built-in `plan`
    to: it ignores
    with: a built-in agent such as `scout` or `oracle`; those ignore
    reason: Pi has no planning agent. Its built-in agents share the fault that upstream warns of.
  - id: comment-sicko-launch
    kind: replace
    files: pstack/skills/no-comments/SKILL.md
    find: 'Spawn `Task` with `subagent_type: "Comment Sicko"`'
    with: 'Call `subagent` with `agent: "comment-sicko"`'
    reason: The tool and the agent have other names on Pi.
  - id: thermo-collectors
    kind: replace
    files: &agents "*/agents/*.md"
    regex: '`subagent_type: "shell"` and `subagent_type: "explore"`'
    with: 'both with `agent: "pstack-reader"`'
    reason: Pi has neither agent type. The reader has bash and read.
  - id: thermo-invocation
    kind: replace
    files: *agents
    find: via Task
    with: through the subagent tool
    reason: The tool has another name on Pi.

  # What is left of the tool and its parameters is a change of name.
  - id: agent-parameter
    kind: replace
    files: &text ["*/skills/**/*.md", "*/agents/*.md", "pstack/docs/**/*.md"]
    find: subagent_type
    with: agent
    reason: The subagent tool calls this parameter agent.
  - id: general-agent
    kind: replace
    files: *text
    find: generalPurpose
    with: pstack-worker
    reason: The nearest built-in agent has no MCP, skills or subagents of its own, so the package ships one that does.
  - id: async-parameter
    kind: replace
    files: *text
    find: run_in_background
    with: async
    reason: The subagent tool calls this parameter async.
  - id: task-tool
    kind: replace
    files: *text
    regex: '`Task`|Task(?= tool\b)'
    with: "`subagent`"
    reason: The tool is called subagent on Pi.
  - id: task-subagent
    kind: replace
    files: *text
    find: Task subagent
    with: subagent
    reason: Pi has one kind of subagent.
