# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
# The tests run the real Pi with a scripted model. They show that a mechanism works, not that a model chooses it.
capabilities:
  - id: skill-invocation
    feature: Skills invoked as /name, and hidden skills named by other skills
    mechanism: Pi's /skill:name. The extension accepts the bare name, and lists the paths of hidden skills in the prompt.
    status: translated
    evidence: tests/pi/test_package.py::test_a_command_delivers_the_skill
  - id: modes
    feature: A mode that stays on
    mechanism: The extension keeps /poteto-mode on in the session's entries, until /poteto-mode off.
    status: translated
    evidence: tests/pi/test_package.py::test_the_mode_lasts_across_turns_and_a_resume_until_it_is_turned_off
  - id: plan-mode
    feature: Plan mode and the plan agent
    mechanism: Pi has neither. The skills write their plan as text, and nothing blocks edits meanwhile.
    status: host difference
    evidence: not observed
  - id: rules
    feature: Always-applied rules
    mechanism: The extension reads the rule files and adds them to every request.
    status: translated
    evidence: tests/pi/test_package.py::test_both_rules_reach_the_prompt
  - id: subagents
    feature: Subagents through the Task tool, several at once
    mechanism: The subagent tool of pi-subagents. It nests two levels deep, where upstream assumes three.
    status: translated
    evidence: tests/pi/test_agents.py::test_one_message_fans_out_with_a_model_for_each_role
  - id: agent-types
    feature: Built-in and custom agent types
    mechanism: Agent files of pi-subagents. pstack-worker and pstack-reader stand in for the built-in types.
    status: translated
    evidence: tests/pi/test_agents.py::test_every_agent_launches_on_the_parents_model_with_the_rules
  - id: read-only-agents
    feature: Read-only agents
    mechanism: An agent with excludeTools loses edit and write. It keeps bash, so this is no sandbox.
    status: translated
    evidence: tests/pi/test_agents.py::test_a_read_only_agent_has_no_edit_or_write
  - id: mcp
    feature: MCP servers in subagents
    mechanism: Pi's own MCP support, which the package's agents load.
    status: native
    evidence: tests/pi/test_agents.py::test_an_agent_keeps_the_users_mcp_servers
  - id: cloud-agents
    feature: Cloud agents
    mechanism: Local children, each in a git worktree. They share this machine, and need it to stay on.
    status: host difference
    evidence: tests/pi/test_agents.py::test_a_worker_starts_from_a_named_branch_in_its_own_worktree
  - id: model-roles
    feature: A model for each role
    mechanism: Roles inherit the parent's model. setup-pstack saves other choices, which the extension adds to the prompt.
    status: translated
    evidence: tests/pi/test_package.py::test_saved_model_choices_reach_the_prompt
  - id: todo-list
    feature: The todo list
    mechanism: A checklist in chat.
    status: host difference
    evidence: not observed
  - id: questions
    feature: Questions with a picker
    mechanism: Numbered options in chat, and the turn ends.
    status: host difference
    evidence: not observed
  - id: loop
    feature: /loop
    mechanism: An async child that waits. Its end wakes the parent, as long as Pi stays open.
    status: host difference
    evidence: tests/pi/test_agents.py::test_the_end_of_a_heartbeat_child_wakes_the_parent
  - id: transcripts
    feature: Transcripts of this and earlier chats
    mechanism: Pi's session files, found from $PI_SESSION_FILE.
    status: native
    evidence: tests/pi/test_agents.py::test_the_commands_in_reflect_find_the_transcripts
  - id: image-tools
    feature: Image generation and the in-app browser
    mechanism: Pi has neither. Pictures and pages are written to files for the user to open.
    status: host difference
    evidence: not observed
  - id: automations
    feature: Hosted automations
    mechanism: None. Upstream's automations are excluded.
    status: host difference
    evidence: not observed
