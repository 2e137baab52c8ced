# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
# The rules on shapes come first, so that a later delta never sees a slug and a change of slugs needs no edit here.
deltas:
  - id: model-slugs
    kind: replace
    files: &text ["*/skills/**/*.md", "*/agents/*.md", "pstack/docs/**/*.md"]
    # A known vendor with a version, or any versioned name that ends in an effort. GPT-4 names are plain examples.
    # Only where it stands as a value: a slug in the middle of a sentence needs other words than `inherit`.
    regex: >-
      (?x)([`"'(]|[:,][ ])(?=[a-z-]++\d)(?!gpt-[34]o?(?![\w.-]))(?:
      (?:claude|gpt|grok|gemini|composer|kimi|glm|deepseek|qwen\d?)(?:-[a-z]+)*-[a-z]?\d\w*(?:[.-]\w+)*
      | [a-z]+(?:-[a-z]+)*-?\d\w*(?:[.-]\w+)*-(?:thinking|fast|low|medium|high|xhigh|max)
      )(?![\w/-])
    with: \1inherit
    reason: Cursor's slugs fail at launch on Pi, whose users each have other providers. Every role defaults to the parent's model.
  - id: panel-defaults
    kind: replace
    files: *text
    regex: '(?<=inherit)`, `(?=inherit`)'
    with: ", "
    reason: A panel's default reads as one list, as it stands in the models file. Its length is still the panel's size.
  - id: models-file
    kind: replace
    files: *text
    find: ~/.cursor/rules/pstack-models.mdc
    with: ~/.pi/agent/pstack-models.md
    reason: Pi has no user rules. The extension puts this file in every request, and the skills read it by path.
  - id: model-aliases
    kind: replace
    files: *text
    regex: '`inherit-parent` or `auto`'
    with: "`inherit`"
    reason: Pi has one alias for the parent's model.
  - id: omit-model
    kind: replace
    files: *text
    find: omit Task `model`
    with: omit `model`
    reason: The parameter belongs to the subagent tool on Pi.

  - id: setup-detect
    kind: span
    files: &setup pstack/skills/setup-pstack/SKILL.md
    from: Enumerate the model slugs
    to: for completeness.
    with: >-
      Call `pstack_setup` with no arguments to list the user's models and their thinking levels. On Pi a slug is
      `provider/id`, with an optional level as in `provider/id:high`. Mention that `/pstack setup` does all this with pickers.
      The tool also lists the reasoning budgets: offer those too, and save the choice as the line `budget: NAME`.
    reason: The extension lists the user's models, and has a wizard.
  - id: setup-alias-valid
    kind: span
    files: *setup
    from: The aliases `inherit-parent`
    to: detected slugs.
    with: The alias `inherit` is valid too, although no list shows it.
    reason: Pi has one alias for the parent's model.
  - id: setup-alias-option
    kind: span
    files: *setup
    from: "`inherit-parent` and `auto` (both"
    to: stay on Auto)
    with: "`inherit` (the role follows the parent chat's model and thinking level)"
    reason: Pi has one alias for the parent's model, and no automatic model choice.
  - id: setup-alias-passes
    kind: replace
    files: *setup
    find: "`inherit-parent` and `auto` always pass"
    with: "`inherit` always passes"
    reason: Pi has one alias for the parent's model.
  - id: setup-no-header-key
    kind: replace
    files: *setup
    find: "`alwaysApply: true` and "
    with: ""
    reason: The extension loads the models file by its path, so it needs no header.
  - id: setup-no-header
    kind: span
    files: *setup
    from: "---\ndescription: pstack per-role"
    to: "true\n---\n"
    with: ""
    reason: The extension loads the models file by its path, so it needs no header.
  - id: setup-saves-checked
    kind: span
    files: *setup
    from: Overwrite the whole
    to: idempotent.
    with: Pass the changed lines to `pstack_setup`, which checks each value and keeps the rest of the file. With `scope` set to `project`, the default after `pi install -l`, it writes this project's `.pi/pstack-models.md` instead.
    reason: A check in code catches a model or level that the user lacks, and their other lines survive.
  - id: setup-plain-file
    kind: replace
    files: *setup
    find: an always-applied rule
    with: a file
    reason: Pi has no user rules. The extension reads a plain file.
  - id: setup-file-not-rule
    kind: replace
    files: [*setup, pstack/docs/guide/01-setup.md]
    regex: '\brule\b'
    with: file
    reason: Pi has no user rules. The extension reads a plain file.
  - id: setup-package
    kind: replace
    files: *setup
    find: or plugin)
    with: or package)
    reason: That is Pi's word for it.
  - id: setup-takes-effect
    kind: replace
    files: *setup
    find: to new sessions
    with: from their next message on, in every session that reads it
    reason: The extension reads the models file for each request.

  - id: arena-runners
    kind: replace
    files: &arena pstack/skills/arena/SKILL.md
    find: one each on
    with: one runner per entry of
    reason: The default is a list of runs on the parent's model.
  - id: arena-judge
    kind: replace
    files: *arena
    regex: '(?<=Otherwise use `inherit)(?:, inherit)+`\. Prefer'
    with: "`. Where the pool offers one, prefer"
    reason: The judge is one run, and the default pool holds the parent's model alone.
  - id: interrogate-one-model
    kind: insert
    files: &interrogate pstack/skills/interrogate/SKILL.md
    before: "For each reviewer:"
    text: |+
      With these defaults every reviewer runs on the parent's model, so their agreement is weaker evidence. Say so in the verdict, and mention that `/setup-pstack` can give them different models.

    reason: The skill's signal comes from different models, which Pi's defaults cannot supply.
  - id: interrogate-valid-slugs
    kind: replace
    files: *interrogate
    find: in the Task tool's error message
    with: 'in the error message or from `subagent` with `action: "models"`'
    reason: pi-subagents names only the closest models in its error.
  - id: interrogate-alias
    kind: span
    files: *interrogate
    from: those aliases
    to: for them.
    with: that alias as a broken slug or enter this fallback for it.
    reason: Pi has one alias for the parent's model.
  - id: trail-reviewer-model
    kind: replace
    files: pstack/skills/show-me-your-work/SKILL.md
    find: that did the work.
    with: >-
      that did the work. Pick it from `subagent` with `action: "models"`; if only one family is set up, use a fresh
      child on that and say so.
    reason: A Pi user may have a single provider.
