# What to write on Pi in place of Cursor's words, and what else Pi cannot act on.
#
# An entry with the id of a rule in generic.yaml changes those keys of it. `also` adds other hosts' words to its regex,
# and its `needs` are then added too.
name: Pi
rules:
  - id: task-tool
    hint: Call the `subagent` tool.
  - id: subagent-type
    hint: The parameter is `agent`.
  - id: background-flag
    hint: The key is `async`, and launches are async by default.
  - id: launch-parameter
    hint: Name the files in `task`. `options.context` chooses between a fresh child and a fork of this chat.
  - id: readonly
    hint: 'Pi ignores it and the child can still write. Use an agent with `excludeTools: edit, write`.'
  - id: agent-type
    needs: ['`Explore`', '`Plan`']
    also: '(?<=[`"])general-purpose(?=[`"])|\bgeneral-purpose(?= sub-?agent)|(?:(?<=[Aa]gent \()|(?<=Task \()|(?<=tool \())general-purpose\b|(?<=`)(?:Explore|Plan)(?=` (?:sub-?)?agent)'
    hint: Name an agent that exists, such as `delegate`, `scout` or one that the package ships.
  - id: chat-mode
    hint: Pi has no modes. Say which tools the step may use, or use an extension.
  - id: cloud-agent
    hint: Children run on this machine. Isolate one with `worktree` or `cwd`, and start it from `options.baseRef`.
  - id: model-slug
    hint: Write `inherit`, or a selector of the form `provider/id[:level]`.
  - id: model-alias
    hint: Write `inherit`. Other aliases fail at launch.
  - id: file-tool
    needs: [Bash]
    also: '\bBash(?=`?[ ]tool\b)|\b(?:Multi|Notebook)Edit\b'
    hint: Pi's tools are `read`, `bash`, `edit` and `write`. Search with `rg` or `find` through `bash`.
  - id: question-tool
    needs: []
    also: '\bAskUserQuestions?\b'
    hint: Ask in chat with numbered options, and end the turn.
  - id: host-tool
    family: tools that Pi lacks
    needs: [PlanMode, Task, update_plan]
    also: '\b(?:Enter|Exit)PlanMode\b|(?<=`)(?:Task(?:Create|Update|List|Get)|update_plan)(?=`)|\bTask(?:Create|Update|List|Get)(?= tool\b)'
    hint: Pi has no such tool. Keep lists, plans, state and pictures in files, speak in chat, and use `gh` for a PR.
  - id: slash-command
    needs: [/plugin]
    also: '(?<![\w/.~>}*-])/plugin(?= (?:install|marketplace))'
    hint: Install with `pi install`. To wait, launch an async child; its end wakes the parent.
  - id: create-skill
    hint: Pi has no such skill. Point to a guide that the package ships.
  - id: cursor-path
    hint: Use `~/.pi/agent/` for the user and `.pi/` for a project. MCP servers are in `mcp.json` there.
  - id: rule-file
    hint: Pi loads no rules from a package. Have an extension add the text to the prompt.
  - id: transcripts
    hint: The current one is `$PI_SESSION_FILE`, under `~/.pi/agent/sessions/`.
  - id: cursor-project
    hint: Keep the state in files, and delegate with `subagent`.
  - id: cursor-variable
    hint: &no-variable Pi does not set it, so it is empty. Give the path from the skill's folder, or from the working folder.
  - id: cursor-service
    hint: Pi does not talk to Cursor's services. Say what to do locally.
  - id: product-name
    hint: Say Pi, if the sentence is still true of Pi. Attribution needs an allowance.
  - id: claude-code
    family: Claude Code
    needs: [.claude, CLAUDE_]
    regex: '(?<![\w)\]])\.claude(?:-plugin)?(?=[/\\])|\bCLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)\b'
    hint: Use `~/.pi/agent/` for the user and `.pi/` for a project.
    example: Put it in .claude/agents/ instead.
  - id: host-variable
    family: other hosts' variables
    needs: [CLAUDE_, CODEX_, COPILOT_, GEMINI_, OPENCODE_, PLUGIN_, extensionPath]
    # The known ones anywhere, and any other that a shell expands with no default. A key is the user's.
    regex: >-
      (?x)\b(?:CODEX|COPILOT|GEMINI|OPENCODE)_(?:PLUGIN_\w+|SKILL_\w+|PROJECT_DIR|SESSION_ID|THREAD_ID|CONFIG_DIR|HOME)\b
      | \bCLAUDE_(?:PLUGIN_(?!ROOT\b)\w+|SKILL_\w+|SESSION_ID|ENV_FILE|CONFIG_DIR)\b
      | (?:(?<=\$)|(?<=\$\{))(?!CLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)\b|\w*(?:KEY|TOKEN)\b)
        (?:(?:CLAUDE|CODEX|COPILOT|GEMINI|OPENCODE)_\w+|PLUGIN_(?:ROOT|DATA)|extensionPath)\b(?!:?[-+=])
    assigned: ' ?=(?!=)'
    # Gemini's variable is a usual name in a program too.
    data: extensionPath
    launch: '"(?:command|args)"'
    hint: *no-variable
    example: Run $COPILOT_PLUGIN_ROOT/go.sh first.
  - id: agent-tool
    family: other hosts' tools
    needs: [Agent, _agent]
    regex: '(?<![\w-])(?<!Claude )(?<!AI )Agent(?=(?:\*\*)? tool\b|` (?:tool|call|prompt|response|sub-?agent)s?\b|\(\W{0,3}subagent_type\b)|(?<=`)(?:spawn|invoke)_agent(?=`)'
    hint: Call the `subagent` tool.
    example: Hand the job to the Agent tool.
  - id: skill-tool
    family: other hosts' tools
    needs: [Skill, _skill]
    regex: '(?<![\w-])Skill(?=(?:`|\*\*)? tool\b)|(?<=`)activate_skill(?=`)'
    hint: Pi has no tool for skills. Have the model read the skill's `SKILL.md`.
    example: Load it through the Skill tool.
  - id: wrong-pi-path
    family: folders that Pi does not read
    needs: [/.pi/]
    regex: '(?:~|\$HOME|\$\{HOME\})/\.pi/(?:skills|agents|extensions|prompts|sessions|rules)\b'
    hint: The user's files are under `~/.pi/agent/`.
    example: Copy it to ~/.pi/skills now.

# What Pi 1.10.0 and pi-subagents 0.88.1 know by name. doctor and update read these.
names:
  commands: [settings, model, thinking, scoped-models, login, logout, llama, new, resume, name, session, tree, fork, clone,
    compact, import, copy, export, share, bug, trust, mcp, reload, hotkeys, changelog, quit]
  agents: [delegate, worker, scout, oracle, advisor, reviewer, researcher, evidence-auditor, claude-code,
    claude-code-writer, codex-exec, codex-exec-writer, cursor-agent, cursor-agent-writer]
  reserved_agents: [claude-code, codex-exec, cursor-agent]
  tools: [read, bash, powershell, edit, write, grep, find, ls, codemode, tool_search, list_mcp_resources,
    list_mcp_resource_templates, read_mcp_resource, subagent, bg_wait, subagent_command, subagent_supervisor,
    subagents_enable, contact_supervisor, structured_output]
  # An agent with an external runner is dropped if it has one of these.
  pi_runner_keys: [tools, excludeTools, allowNestedSubagents, allowedAgents, model, thinking, extensions,
    subagentOnlyExtensions, mutationTools, maxSubagentDepth, skills, skill, skillPath, toolBudget, permission,
    permissions, launcher]
  skill_keys: [name, description, license, compatibility, metadata, allowed-tools, disable-model-invocation]
  agent_keys: [name, package, description, advertise, alias, aliases, tools, excludeTools, allowNestedSubagents,
    allowedAgents, model, fast, thinking, systemPromptMode, inheritProjectContext, inheritGlobalContext, inheritSkills,
    defaultContext, async, timeoutMs, toolTimeoutMs, acceptance, acceptanceRole, skill, skills, skillPath, extensions,
    subagentOnlyExtensions, mutationTools, machine, launcher, output, outputMode, outputSchema, defaultReads,
    defaultProgress, interactive, maxSubagentDepth, toolBudget, permission, permissions, memory, runner, metadata]
