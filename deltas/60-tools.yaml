# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  # Reading and searching
  - id: explore-broadly
    kind: replace
    files: [pstack/skills/how/SKILL.md, pstack/skills/how/references/explorer-prompt.md]
    regex: 'Glob(?= (?:for|to) )'
    with: "`rg --files`"
    reason: Pi's default tools search through bash.
  - id: read-to-understand
    kind: replace
    files: pstack/skills/how/references/explorer-prompt.md
    find: ", Read to"
    with: ", `read` to"
    reason: The tool's name is in lower case on Pi.
  - id: tool-lists
    kind: replace
    files: &text ["*/skills/**/*.md", "*/agents/*.md", "pstack/docs/**/*.md"]
    regex: 'Read, Grep,(?: and)? Glob|Glob, Grep, Read'
    with: "`read`, and `rg` or `find` through `bash`"
    reason: Pi's default tools search through bash.
  - id: transcript-tool-calls
    kind: replace
    files: *text
    find: Shell, Grep,
    with: "`bash`, `grep`,"
    reason: These are the names that a Pi transcript shows.
  - id: grep-tool
    kind: replace
    files: *text
    find: ", Grep "
    with: ", `rg` "
    reason: Pi's default tools search through bash.
  - id: read-tool
    kind: replace
    files: *text
    find: "`Read`"
    with: "`read`"
    reason: The tool's name is in lower case on Pi.

  # Waiting
  - id: loop-owner
    kind: replace
    files: *text
    regex: "Cursor's(?= `/loop`| built-in wake)"
    with: this package's
    reason: The extension supplies the command.
  - id: loop-is-no-skill
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/orchestrate.md
    find: the loop skill
    with: "`/loop`"
    reason: The extension supplies it as a command and a tool, so there is no skill to read.

  # Cursor's built-in skills
  - id: authoring-guide-in-mode
    kind: span
    files: &poteto pstack/skills/poteto-mode/SKILL.md
    from: the **create-skill** skill
    to: files)
    with: "`references/skill-authoring.md`"
    reason: Pi has no skill for writing skills, so the package ships a guide.
  - id: authoring-guide-in-playbooks
    kind: span
    files: [pstack/skills/poteto-mode/playbooks/authoring-a-skill.md, &plan pstack/skills/poteto-mode/references/plan.md]
    from: the **create-skill** skill
    to: files)
    with: the authoring guide (`../references/skill-authoring.md`)
    reason: Pi has no skill for writing skills, so the package ships a guide.
  - id: authoring-guide-path
    kind: replace
    files: [&automate pstack/skills/automate-me/SKILL.md, &reflect pstack/skills/reflect/SKILL.md]
    regex: "Cursor's built-in `create-skill`(?: skill)?"
    with: the authoring guide at `../poteto-mode/references/skill-authoring.md`
    reason: Pi has no skill for writing skills, so the package ships a guide.
  - id: authoring-guide-is-read
    kind: replace
    files: *reflect
    regex: 'hand (?:creation )?to(?= the authoring| `create-skill`)'
    with: follow
    reason: A guide is followed; nothing can be handed to it.
  - id: authoring-route-label
    kind: replace
    files: [*reflect, pstack/skills/reflect/references/synthesizer.md]
    find: " via create-skill"
    with: ""
    reason: The reviewers already write this route as "new skill".
  - id: authoring-list-item
    kind: replace
    files: *automate
    find: "- the authoring"
    with: "- The authoring"
    reason: The replacement starts a list item here.
  - id: authoring-benchmark
    kind: replace
    files: *automate
    find: A `create-skill`-style
    with: The authoring guide's
    reason: The guide holds that loop on Pi.
  - id: authoring-guide
    kind: replace
    files: [*automate, *reflect]
    regex: '`?create-skill`?'
    with: the authoring guide
    reason: Each of these files gives the guide's path once.
  - id: rival-babysit-in-mode
    kind: replace
    files: *poteto
    find: Cursor's built-in babysit skill,
    with: another skill, such as **loop-on-ci**,
    reason: Pi has no built-in babysit skill. The rival here is a skill of this package.
  - id: rival-babysit-in-playbook
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/babysit.md
    find: Cursor's built-in babysit skill
    with: the **loop-on-ci** skill
    reason: Pi has no built-in babysit skill. The rival here is a skill of this package.
  - id: follow-an-open-pr
    kind: replace
    files: [pstack/skills/poteto-mode/playbooks/opening-a-pr.md, *plan]
    find: Cursor's built-in **babysit** skill
    with: the **loop-on-ci** and **get-pr-comments** skills
    reason: These two cover checks and review threads. Upstream rules out its Babysit playbook for a PR that was merely opened.

  # The rest of the host
  - id: browser
    kind: replace
    files: cursor-team-kit/skills/pr-review-canvas/SKILL.md
    find: backgrounded, then navigate the in-app browser to
    with: "in the background (append `>/dev/null 2>&1 &`). Then give the user this address, and open it for them with `open` or `xdg-open`:"
    reason: Pi has no browser of its own, and its bash tool waits for a command that keeps its output open.
  - id: one-package
    kind: replace
    files: *text
    regex: 'from (?:the `cursor-team-kit` plugin|`cursor-team-kit`)'
    with: from this package
    reason: Both plugins ship as one package.
  - id: one-package-control
    kind: replace
    files: *poteto
    find: "`cursor-team-kit` publishes"
    with: This package ships
    reason: Both plugins ship as one package.
  - id: one-package-rubric
    kind: replace
    files: cursor-team-kit/agents/thermo-nuclear-code-quality-review.md
    find: the cursor-team-kit plugin
    with: this package
    reason: Both plugins ship as one package.
  - id: host-name
    kind: replace
    files:
      - *poteto
      - pstack/skills/poteto-mode/playbooks/pause-safely.md
      - cursor-team-kit/skills/workflow-from-chats/SKILL.md
    regex: 'Cursor(?= restart| chats)|(?<=restart )Cursor'
    with: Pi
    reason: These sentences are as true of Pi. Any other mention needs a reader, and check-piisms will ask for one.
