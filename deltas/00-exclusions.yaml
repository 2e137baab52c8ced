# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  - id: cursor-manifests
    kind: exclude
    files: ["pstack/.cursor-plugin/**", "cursor-team-kit/.cursor-plugin/**", "cursor-team-kit/assets/**"]
    reason: Cursor's marketplace reads these manifests and the avatar that one names. Pi reads package.json.
  - id: plugin-readmes
    kind: exclude
    files: [pstack/README.md, cursor-team-kit/README.md]
    reason: >-
      Each tells how to install one plugin in Cursor and what it holds there. The package has its own README, and
      ships the guide.
  - id: benny-automation
    kind: exclude
    files: pstack/automations/**
    reason: Benny is a pair of hosted automations that Slack messages trigger. Pi has no service to run them.
  - id: upstream-gitignore
    kind: exclude
    files: pstack/.gitignore
    reason: It serves upstream's repository, and npm leaves a .gitignore out of every package.
