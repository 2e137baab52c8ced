# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  - id: package-manifest
    kind: add
    path: package.json
    from: files/package.json
    template: true
    reason: It tells Pi what to load, and records the upstream revision.
  - id: package-readme
    kind: add
    path: README.md
    from: files/README.md
    template: true
    reason: It says how to install the package on Pi, and what it holds.
  - id: package-notice
    kind: add
    path: NOTICE.md
    from: files/NOTICE.md
    template: true
    reason: Both plugins are MIT, which requires their notices to travel with them.
  - id: extension
    kind: add
    path: extensions
    from: files/extensions
    reason: The skills count on features of their host that need code on Pi. 90-capabilities.yaml lists them.
  - id: pi-agents
    kind: add
    path: agents
    from: files/agents
    reason: Pi has no built-in agent with skills and MCP, and no read-only one with bash.
  - id: pi-references
    kind: add
    path: skills/poteto-mode/references
    from: files/references
    reason: It says what to do in place of the skill writer that Cursor has built in.
allow:
  - files: NOTICE.md
    text: © Cursor
    reason: Attribution.
  - files: NOTICE.md
    text: endorsed by Cursor
    reason: Attribution.
  - {files: extensions/foreign-parameters.js, text: run_in_background, reason: &refused The code that refuses this parameter.}
  - {files: extensions/foreign-parameters.js, text: is_background, reason: *refused}
  - {files: extensions/foreign-parameters.js, text: subagent_type, reason: *refused}
  - {files: extensions/foreign-parameters.js, text: cloud_base_branch, reason: *refused}
  - files: [package.json, extensions/plugins.js, extensions/hooks.js]
    text: PLUGIN_ROOT
    reason: &set The extension sets this variable for a plugin's hooks and MCP servers.
  - {files: [package.json, extensions/plugins.js], text: CURSOR_PLUGIN_ROOT, reason: *set}
  - {files: [package.json, extensions/plugins.js], text: CLAUDE_PLUGIN_ROOT, reason: *set}
  - {files: [package.json, extensions/plugins.js], text: CURSOR_PROJECT_DIR, reason: *set}
  - {files: [package.json, extensions/plugins.js], text: CLAUDE_PROJECT_DIR, reason: *set}
  - {files: [package.json, extensions/plugins.js], text: CURSOR_TRANSCRIPT_PATH, reason: *set}
