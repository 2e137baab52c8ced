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

  # Lists and questions
  - id: todo-list
    kind: replace
    files: "*/skills/**/*.md"
    find: a todolist
    with: a todolist (a Markdown checklist that you post in chat and keep current)
    reason: Pi has no todo tool. In chat the user still sees each step, and each skipped one.
  - id: ask-on-a-fork
    kind: replace
    files: &poteto pstack/skills/poteto-mode/SKILL.md
    find: "`AskQuestion` on"
    with: ask the user about
    reason: Pi has no question tool.
  - id: ask-when-ambiguous
    kind: replace
    files: &plan pstack/skills/poteto-mode/references/plan.md
    find: Use `AskQuestion`
    with: Ask in chat
    reason: Pi has no question tool.
  - id: ask-unattended
    kind: replace
    files: &autonomous pstack/skills/poteto-mode/playbooks/autonomous-run.md
    find: use `AskQuestion`
    with: stop to ask
    reason: Pi has no question tool.
  - id: ask-state
    kind: replace
    files: &orchestrate pstack/skills/poteto-mode/playbooks/orchestrate.md
    find: wipe AskQuestion state
    with: bury an open question
    reason: A question is a chat message on Pi.
  - id: ask-with-options
    kind: replace
    files: [pstack/skills/setup-pstack/SKILL.md, &automate pstack/skills/automate-me/SKILL.md]
    regex: '(?<=Prefer )AskQuestion|`AskQuestion`(?= \(unless)|the `AskQuestion` tool'
    with: numbered options in chat
    reason: Pi has no question tool.
  - id: ask-for-several
    kind: replace
    files: *automate
    find: "`allow_multiple: true`"
    with: inviting several picks
    reason: Pi has no question tool.

  # Waiting
  - id: wake-mechanism
    kind: span
    files: *autonomous
    from: using Cursor's
    to: pstack skill)
    with: from `../references/wake-loop.md`
    reason: Pi has no loop command. The reference says how an async child wakes its parent.
  - id: wake-bug-hunt
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/bug-fix.md
    find: Cursor's `/loop` command
    with: the wake loop (`../references/wake-loop.md`)
    reason: Pi has no loop command.
  - id: wake-on-watcher
    kind: replace
    files: [pstack/skills/poteto-mode/playbooks/babysit.md, pstack/skills/poteto-mode/playbooks/shipping.md]
    find: under `/loop` in dynamic mode
    with: in the wake loop's watcher child (`../references/wake-loop.md`)
    reason: Pi has no loop command.
  - id: wake-on-frontier
    kind: replace
    files: *orchestrate
    find: via the loop skill
    with: per `../references/wake-loop.md`
    reason: Pi has no loop skill.
  - id: repeat-per-component
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/visual-parity.md
    find: "`/loop` per"
    with: Repeat per
    reason: Nothing is waited for here, so the agent simply carries on.
  - id: loop-as-a-request
    kind: replace
    files: *text
    find: /loop until
    with: loop until
    reason: On Pi the user asks for this in plain words.

  # Cursor's built-in skills
  - id: authoring-guide-in-mode
    kind: span
    files: *poteto
    from: the **create-skill** skill
    to: files)
    with: "`references/skill-authoring.md`"
    reason: Pi has no skill for writing skills, so the package ships a guide.
  - id: authoring-guide-in-playbooks
    kind: span
    files: [pstack/skills/poteto-mode/playbooks/authoring-a-skill.md, *plan]
    from: the **create-skill** skill
    to: files)
    with: the authoring guide (`../references/skill-authoring.md`)
    reason: Pi has no skill for writing skills, so the package ships a guide.
  - id: authoring-guide-path
    kind: replace
    files: [*automate, &reflect pstack/skills/reflect/SKILL.md]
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
  - id: pictures
    kind: replace
    files: pstack/skills/teach/SKILL.md
    find: the image-generation tool
    with: an image model if the session has one (otherwise write an SVG file and give its path)
    reason: Pi has no image tool by default.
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
