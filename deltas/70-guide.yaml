# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  - id: guide-install
    kind: span
    files: &setup pstack/docs/guide/01-setup.md
    from: In a Cursor chat
    to: is installed.
    with: |-
      In a terminal, install pi-subagents and then this package:

      ```bash
      pi install npm:pi-subagents
      pi install git:github.com/OWNER/REPOSITORY@pi-package
      ```

      `pi list` shows both. The [package's README](../../README.md) has the other ways to install it.
    reason: Pi installs packages from the command line, and the skills need pi-subagents.
  - id: guide-package
    kind: replace
    files: pstack/docs/**/*.md
    regex: '(?<=nstall the )plugin'
    with: package
    reason: That is Pi's word for it.
  - id: guide-one-command
    kind: replace
    files: *setup
    find: one command plus
    with: two commands plus
    reason: The skills need pi-subagents too.
  - id: guide-default-model
    kind: span
    files: *setup
    from: You might be wondering
    to: use Auto.
    with: Every role starts out on the model that you are chatting with.
    reason: Pi has no automatic model choice.
  - id: guide-one-alias
    kind: span
    files: *setup
    from: Both values
    to: model slug.
    with: Any other value is a selector of the form `provider/id`.
    reason: Pi has one alias for the parent's model.
  - id: guide-takes-effect
    kind: span
    files: *setup
    from: After setup, start
    to: new sessions.
    with: Your choices apply from your next message, in every session.
    reason: The extension reads the models file for each request.
  - id: guide-mode-off
    kind: replace
    files: *setup
    find: by saying so
    with: with `/poteto-mode off`
    reason: The extension keeps the mode on until that command.
  - id: guide-deslop
    kind: span
    files: pstack/docs/guide/05-build-and-clean.md
    from: "in the `cursor-team-kit`"
    to: have it, ask
    with: in this package. You can also ask
    reason: Both plugins ship as one package.
  - id: guide-authoring
    kind: replace
    files: pstack/docs/guide/09-make-it-yours.md
    regex: "Cursor's built-in `create-skill`(?: flow)?"
    with: the [authoring guide](../../skills/poteto-mode/references/skill-authoring.md)
    reason: Pi has no skill for writing skills, so the package ships a guide.
  - id: guide-alias-pitfall
    kind: span
    files: pstack/docs/guide/10-recipes-and-pitfalls.md
    from: "`auto` as a"
    to: "`inherit-parent` mean"
    with: "`inherit` as a model slug.** `inherit` means"
    reason: Pi has one alias for the parent's model.
