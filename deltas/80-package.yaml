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
    reason: Bare commands, always-applied rules, paths of hidden skills and a sticky mode need code on Pi.
  - id: pi-agents
    kind: add
    path: agents
    from: files/agents
    reason: Pi has no built-in agent with skills and MCP, and no read-only one with bash.
  - id: pi-references
    kind: add
    path: skills/poteto-mode/references
    from: files/references
    reason: They say what to do in place of two things that Cursor has built in, its loop and its skill writer.
allow:
  - files: NOTICE.md
    text: © Cursor
    reason: Attribution.
  - files: NOTICE.md
    text: endorsed by Cursor
    reason: Attribution.
