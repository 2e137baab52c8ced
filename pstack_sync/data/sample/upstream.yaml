# The commits of the demo's upstream, tagged v1, v2 and so on. `replace` edits every file.
- subject: Add the shipkit plugin
  write:
    shipkit/.cursor-plugin/plugin.json: |
      {"name": "shipkit", "version": "1.0.0"}
    shipkit/skills/release/SKILL.md: |
      ---
      name: release
      description: Cut a release. Use when the user asks to ship a version.
      ---

      # Release

      1. Run `scripts/unreleased.sh` to list what has changed since the last tag.
      2. Sum the changes up in three sentences, for someone who has not read the code.
      3. Have the Task tool check the summary against the list, on `quasar-2.1-thinking-high`.
      4. Confirm the version number with AskQuestion.
      5. Tag the commit. Never tag while the tests fail.
    shipkit/skills/release/scripts/unreleased.sh: |
      #!/bin/sh
      git log --oneline "$(git describe --tags --abbrev=0)..HEAD"
    shipkit/skills/changelog/SKILL.md: |
      ---
      name: changelog
      description: Write a changelog entry for the current branch.
      ---

      Say what a user can now do, in one line. Leave out how it was built.
    shipkit/docs/install.md: |
      # Install

      Copy the skills to `~/.cursor/skills`, then ask for a release.
- subject: Move to the next model
  replace: {quasar-2.1-thinking-high: quasar-3.0-thinking-max}
- subject: Add a rollback skill
  replace: {'"1.0.0"': '"1.1.0"'}
  write:
    shipkit/skills/rollback/SKILL.md: |
      ---
      name: rollback
      description: Take back the last release.
      ---

      Revert the tagged commit, and note why in the ReleaseBoard.
