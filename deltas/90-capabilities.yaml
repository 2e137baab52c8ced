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
    mechanism: The extension keeps any skill on, through compaction and resume, until it is turned off.
    status: translated
    evidence: tests/pi/test_modes.py::test_the_mode_and_the_todos_survive_compaction_and_a_resume
  - id: plan-mode
    feature: Plan mode
    mechanism: /plan blocks writes in the session and in every child that it starts, until the user approves.
    status: translated
    evidence: tests/pi/test_plan.py::test_nothing_is_written_until_the_user_approves
    provides: [chat-mode]
  - id: plan-file
    feature: A plan that is saved, and then built
    mechanism: The plan is a file that the user can edit, and then build in the checkout or in a worktree.
    status: translated
    evidence: tests/pi/test_plan.py::test_a_plan_is_built_in_a_worktree
  - id: long-runs
    feature: A run that outlasts its context
    mechanism: In a mode, a meter has the model save room and state, and compaction keeps the playbook, decisions and evidence.
    status: translated
    evidence: tests/pi/test_context.py::test_compaction_in_a_mode_keeps_the_run
  - id: rules
    feature: Always-applied rules
    mechanism: The extension reads the rule files and adds them to every request.
    status: translated
    evidence: tests/pi/test_package.py::test_both_rules_reach_the_prompt
  - id: attached-rules
    feature: Rules that go by globs or by their description
    mechanism: The extension lists them in every request, and gives a rule's text with the first file that matches.
    status: translated
    evidence: tests/pi/test_plugin_parts.py::test_a_rule_comes_once_with_the_first_file_that_matches
  - id: plugin-commands
    feature: A plugin's commands
    mechanism: They ship as Pi's prompts.
    status: translated
    evidence: tests/pi/test_plugin_parts.py::test_a_command_is_a_prompt
  - id: plugin-servers
    feature: A plugin's MCP servers
    mechanism: The extension registers them with Pi. Their settings come from environment variables.
    status: translated
    evidence: tests/pi/test_plugin_parts.py::test_a_server_that_is_added_with_one_command_answers
  - id: plugin-hooks
    feature: A plugin's hooks
    mechanism: The extension runs the package's hooks on Pi's events, and a hook's loop has the limits of /loop.
    status: translated
    evidence: tests/pi/test_hooks.py::test_a_stop_hook_goes_on_until_it_is_done
  - id: other-hooks
    feature: Hooks for subagents, Tab and the workspace, hooks that are prompts, and a project's or a user's own hooks
    mechanism: They do not run. For a plugin, pstack-sync doctor says so.
    status: host difference
    evidence: tests/pi/test_hooks.py::test_only_what_the_package_ships_is_run
  - id: subagents
    feature: Subagents through the Task tool, several at once
    mechanism: The subagent tool of pi-subagents. The extension brings each whole report back, also to a child.
    status: translated
    evidence: tests/pi/test_skill_calls.py::test_every_call_brings_its_whole_result_to_the_caller
  - id: nesting
    feature: Delegation three deep
    mechanism: The extension raises pi-subagents' limit from two, unless the user has set one.
    status: translated
    evidence: tests/pi/test_delegation.py::test_a_report_comes_up_through_three_levels_and_a_fourth_is_refused
  - id: task-parameters
    feature: The Task tool's parameters
    mechanism: pi-subagents would ignore them, so the extension refuses the call and gives the right form.
    status: translated
    evidence: tests/pi/test_delegation.py::test_cursors_parameters_are_refused_with_the_right_form
  - id: agent-types
    feature: Built-in and custom agent types
    mechanism: Agent files of pi-subagents. pstack-worker and pstack-reader stand in for the built-in types.
    status: translated
    evidence: tests/pi/test_agents.py::test_every_agent_starts_as_the_skills_expect
  - id: read-only-agents
    feature: Read-only agents
    mechanism: Only tools that are declared read-only, and a shell with no writes and no network. What the sandbox cannot allow is put to the user.
    status: translated
    evidence: tests/pi/test_agents.py::test_a_read_only_agent_cannot_write_even_through_the_shell
  - id: guards
    feature: The user's guards on every command
    mechanism: The extension loads them in every child, and puts a loop's watch command to them.
    status: translated
    evidence: tests/pi/test_read_only.py::test_every_child_gets_the_users_guards
  - id: mcp
    feature: MCP servers in subagents
    mechanism: Pi's own MCP support, which the package's agents load.
    status: native
    evidence: tests/pi/test_agents.py::test_an_agent_keeps_the_users_mcp_servers
  - id: cloud-agents
    feature: Cloud agents
    mechanism: Local children, each in a git worktree and on a branch that last. They share this machine, and need it to stay on.
    status: host difference
    evidence: tests/pi/test_worktrees.py::test_a_workers_commits_outlast_it_on_a_branch_that_the_parent_is_told
  - id: model-roles
    feature: A model and an effort for each role
    mechanism: Roles inherit the parent's model and thinking level. /pstack setup and setup-pstack check and save other choices and a reasoning budget, for the user or a project.
    status: translated
    evidence: tests/pi/test_setup.py::test_the_wizards_choices_reach_a_child
  - id: todo-list
    feature: The todo list
    mechanism: The pstack_todo tool, with a widget.
    status: translated
    evidence: tests/pi/test_tools.py::test_the_todo_list_is_shown_and_keeps_a_skipped_step
  - id: questions
    feature: Questions with a picker
    mechanism: The extension's AskQuestion tool. Without a UI it returns at once, and says how else to ask.
    status: translated
    evidence: tests/pi/test_tools.py::test_questions_take_one_pick_several_or_the_users_own_words
    provides: [question-tool]
  - id: loop
    feature: /loop
    mechanism: The extension's command and tool, at an interval or on a command's output, as long as Pi stays open. With no interval, a loop pauses and has a limit.
    status: translated
    evidence: tests/pi/test_loop.py::test_an_interval_repeats_until_the_user_stops_it
    provides: [slash-command]
  - id: transcripts
    feature: Transcripts of this and earlier chats
    mechanism: Pi's session files. The extension names the workspace's folder in the prompt, in a child too.
    status: translated
    evidence: tests/pi/test_transcripts.py::test_a_child_is_told_where_the_workspaces_chats_are
    provides: [transcripts]
  - id: image-tools
    feature: Image generation
    mechanism: The pstack_image tool, on an image model of the user's. With none it asks for an SVG file.
    status: translated
    evidence: tests/pi/test_tools.py::test_a_picture_is_drawn_and_saved
  - id: charts
    feature: /visualize
    mechanism: The extension's command and tool draw a bar or line chart, as text and as an SVG file.
    status: translated
    evidence: tests/pi/test_charts.py::test_the_model_draws_a_line_for_a_request_in_words
  - id: browser
    feature: The in-app browser
    mechanism: None. A page is served on this machine and opened in the user's own browser.
    status: host difference
    evidence: not observed
  - id: automations
    feature: Hosted automations, started by a webhook
    mechanism: None, since nothing of Pi runs while it is closed. Upstream's automations are excluded.
    status: host difference
    evidence: not observed
  - id: other-runtime
    feature: One built-in subagent runtime
    mechanism: Pi has several. @tintinweb/pi-subagents has other tools and is not supported; /pstack doctor says when it is there instead.
    status: host difference
    evidence: tests/pi/test_status.py::test_doctor_says_when_the_other_runtime_is_installed_instead
# What the provided rules also find, and the package does not supply.
forbid:
  - id: other-modes
    regex: '\b(?:Ask|[Aa]gent)\s+[Mm]ode\b|\b(?:Custom|Debug|Max)\s+Modes?\b'
    hint: The package has plan mode and skills that stay on. Say which tools the step may use.
    example: Switch to Ask mode.
  - id: other-question-tools
    regex: '\bAsk(?:UserQuestions?|Questions)\b'
    hint: The tool is AskQuestion.
    example: Check with AskUserQuestion.
  - id: other-commands
    regex: '(?<![\w/.~>}*-])/(?:add-plugin|plugin(?=\s+(?:install|marketplace)))(?![\w/-]|\.\w)'
    hint: The package supplies /loop, /plan and /visualize alone. Install with `pi install`.
    example: Run /add-plugin first.
