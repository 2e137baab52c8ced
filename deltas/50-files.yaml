# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
deltas:
  - id: user-skill-folder
    kind: replace
    files: &text ["*/skills/**/*.md", "*/agents/*.md", "pstack/docs/**/*.md"]
    find: ~/.cursor/skills
    with: ~/.pi/agent/skills
    reason: Pi reads a user's skills from its agent folder.
  - id: project-skill-folder
    kind: replace
    files: *text
    find: .cursor/skills
    with: .pi/skills
    reason: Pi reads a trusted project's skills from there.
  - id: installed-skill-folder
    kind: replace
    files: *text
    find: plugin-installed paths under `~/.cursor/plugins/`
    with: a package's folder, as `pi list` shows it), or a user message that opens with a `<skill>` block (a typed skill command
    reason: A package may be installed anywhere, and a skill command puts the skill in the message with no read call.
  - id: hidden-worktrees
    kind: replace
    files: &cleanup pstack/skills/poteto-mode/playbooks/worktree-cleanup.md
    find: "at `.cursor/worktrees/myrepo/x`"
    with: wherever a subagent run put it
    reason: A child's worktree lies outside the repository.
  - id: reclaim-host-data
    kind: span
    files: *cleanup
    from: "`~/Library/Application Support/Cursor`"
    to: balloons)
    with: old sessions and subagent artifacts in `~/.pi/agent/sessions/` (ask first, since **recall** and **reflect** read them)
    reason: That is where Pi's data grows.
  - id: pinned-chats
    kind: replace
    files: *cleanup
    find: " or sidebar"
    with: " (Pi has no pins, so ask which sessions in `/resume` they mean to keep, and treat those as pinned)"
    reason: Pi has no sidebar and no pinned chats.
  - id: unlisted-worktrees
    kind: replace
    files: *cleanup
    find: hit the sidebar
    with: show in `/resume`
    reason: Pi lists sessions under /resume.

  # Transcripts. The extension names the workspace's folder in the prompt, as the skills expect.
  - id: other-workspaces
    kind: replace
    files: *text
    find: ~/.cursor/projects/*/
    with: ~/.pi/agent/sessions/*/
    reason: Pi keeps one folder of sessions for each working directory.
  - id: reflect-layout
    kind: span
    files: pstack/skills/reflect/SKILL.md
    from: ls -t <agent-transcripts>
    to: the matching path.
    with: |-
      ls "$PI_SESSION_FILE"
      find "${PI_SESSION_FILE%.jsonl}" -name '*.jsonl' 2>/dev/null
      ```

      The first path is this conversation. Any others are its subagents. The variable is unset when the session is not saved.

      Line 1 of a transcript is a header. Confirm that the first entry whose `message.role` is `user` holds this conversation's opening prompt.
    reason: Pi has one layout, and its first line is no message.
  - id: recall-layout
    kind: replace
    files: &recall pstack/skills/recall/SKILL.md
    regex: '~/\.cursor/projects/<slug>/[^`]+'
    with: ~/.pi/agent/sessions/--<slug>--/<time>_<uuid>.jsonl
    reason: That is where Pi keeps them.
  - id: recall-lines
    kind: span
    files: *recall
    from: Every line is
    to: message.
    with: >-
      The system prompt names this workspace's folder. Line 1 is a header, and the chat is in the lines whose `type` is
      `message`.
    reason: A Pi transcript has other entries beside messages.
  - id: chats-rule-artifact
    kind: replace
    files: cursor-team-kit/skills/workflow-from-chats/SKILL.md
    find: apply broadly.
    with: apply broadly. It goes in the project's `AGENTS.md`, or in `~/.pi/agent/AGENTS.md` for every project.
    reason: Pi has no rule files.
  - id: audit-transcripts
    kind: span
    files: &audit pstack/skills/poteto-mode/scripts/worktree-audit.sh
    from: "# Transcripts dir:"
    to: $slug/agent-transcripts"
    with: |-
      # Pi files a session under the folder it started in, which may be any worktree, so look in all of them.
      transcripts="${PI_CODING_AGENT_DIR:-$HOME/.pi/agent}/sessions"
      # A setting can put sessions elsewhere, and then this chat is among them.
      beside="${PI_SESSION_FILE:+${PI_SESSION_FILE%/*}}"
      [ -d "$transcripts" ] || transcripts=$beside
    reason: With the old folder the script would find no chat, and call a worktree that is in use safe to prune.
  - id: audit-search
    kind: span
    files: *audit
    from: rg -l
    to: "%N' 2>/dev/null"
    with: |-
      { grep -rlF -e "$wt/" -e "$wt\"" -e "cd $wt " -e "-C $wt " "$transcripts" ${beside:+"$beside"} \
      			|| [ $? -eq 1 ] || echo "$transcripts/search-failed"; } \
      			| while IFS= read -r chat; do date -r "$chat" '+%s %F' || echo "$now unknown"; done
    reason: >-
      Without rg, or with a stat that is not BSD's, the search failed in silence and a worktree in use was called safe.
      These commands mean the same on Linux and macOS, and a failure counts as a recent chat.
  - id: audit-date
    kind: span
    files: *audit
    from: $(date -r "$last_ts"
    to: 2>/dev/null)
    with: "${f#* }"
    reason: GNU date takes a file there, not a time. The search already gives the day.
