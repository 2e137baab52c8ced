# What Pi cannot act on, and what to write instead.
#
# A rule matches the shortest text that shows the fault, so that an allowance can be as narrow.
# It is tried only on lines that hold one of its `needs`. `only` and `unless` test the whole line.
# verify-guards plants each `example`.
rules:
  - id: task-tool
    family: the Task tool
    needs: [Task]
    regex: '(?<=`)Task(?=`)|(?<=\*\*)Task(?=\*\* (?:tool|call))|\bTask(?= (?:tool|sub-?agent|agent|call|schema|prompt|response)s?\b| `\w+`|\(\W{0,3}(?:subagent_type|description|prompt)\b)|(?:(?<=\b[Vv]ia )|(?<=\b[Ss]pawn ))Task\b'
    hint: Call the `subagent` tool.
    example: Hand the job to the Task tool.
  - id: subagent-type
    family: subagent parameters
    needs: [subagent_type]
    regex: '\bsubagent_type\b'
    hint: The parameter is `agent`.
    example: Set subagent_type first.
  - id: background-flag
    family: subagent parameters
    needs: [_background]
    regex: '\b(?:run_in|is)_background\b'
    hint: The key is `async`, and launches are async by default.
    example: Pass run_in_background to it.
  - id: readonly
    family: read-only subagents
    needs: [eadonly]
    regex: '\breadonly(?=[`"'']?\s?[:=]\s?`?(?:true|false)\b)|\b[Rr]eadonly(?=`? (?:judge|reviewer|explorer|worker|sub-?agent|agent|mode|strips)s?\b(?!\??: \S+;|\??: [\w.<>\[\] |]+[;,]?$)|/Ask\b)|(?<= in )readonly(?=[,.;] )'
    hint: 'Pi ignores it and the child can still write. Use an agent with `excludeTools: edit, write`.'
    example: 'Start it with `readonly: true`.'
  - id: agent-type
    family: built-in agent types
    needs: [general, agent]
    regex: '\bgeneralPurpose\b|(?<=[`"])general-purpose(?=[`"])|(?<=`)(?:explore|plan|shell|Explore|Plan)(?=` (?:sub-?)?agent)'
    hint: Name an agent that exists, such as `delegate`, `scout` or one that the package ships.
    example: Use a generalPurpose child.
  - id: chat-mode
    family: chat modes
    needs: [' mode', ' Mode']
    regex: '\b(?:Ask|[Aa]gent|Plan) [Mm]ode\b|\b(?:Custom|Debug|Max) Modes?\b'
    hint: Pi has no modes. Say which tools the step may use, or use an extension.
    example: Switch to Plan Mode.
  - id: cloud-agent
    family: cloud agents
    needs: [loud, environment]
    regex: '\b[Cc]loud[- ](?:[Aa]gents?|subagents?|workers?|spawns?|sleeper|concurrency)\b|\bcloud_base_branch\b|\benvironment(?=[`"'']?: ?`?["''](?:cloud|local)["'']|`?: ?`?cloud\b)|(?<=`)environment(?=`\))'
    hint: Children run on this machine. Isolate one with `worktree` or `cwd`, and start it from `options.baseRef`.
    example: Give it to a cloud agent.
  - id: model-slug
    family: model slugs
    needs: [claude-, gpt-, grok-, gemini-, composer-, opus-, sonnet-, haiku-, kimi-, glm-, deepseek-, qwen, codex-, -thinking, -xhigh, -high, -medium, -low, -max, -fast]
    # In order: a known vendor with a version (GPT-3 and GPT-4 names are common as plain examples); any name with a
    # version and a word that only slugs use; any name with a dotted version, or in backticks, that ends in an effort.
    # After a slash it is the id of a provider/id selector, which is Pi's own form.
    regex: >-
      (?x)(?<![\w/.-])(?:
        (?!gpt-[34](?:o|\.\d)?(?:-mini|-turbo)?(?![\w-]|\.\d))
        (?:claude|gpt|grok|gemini|composer|opus|sonnet|haiku|kimi|glm|deepseek|qwen\d?|codex)
        (?:-[a-z]{1,20}){0,3}-[a-z]?\d\w{0,20}(?:[.-]\w{1,20}){0,8}
      | (?=[a-z.-]{1,40}\d)[a-z]\w{0,20}(?:[.-]\w{1,20}){0,6}-(?:thinking|xhigh|(?:fast|sol)-(?:max|high|medium|low)|(?:max|high|medium|low)-fast)(?:-[a-z]{1,20}){0,3}
      | [a-z]{2,20}(?:-[a-z]{1,20}){0,2}-\d{1,3}\.\d{1,3}(?:-[a-z]{1,20}){0,3}-(?:max|high|medium|low|fast)
      | (?<=`)[a-z]\w{1,20}(?:-[a-z]{1,20}){0,2}-\d{1,2}(?:-\w{1,20}){0,3}-(?:max|high|medium|low|fast)(?=`)
      )(?![\w/-])
    hint: Write `inherit`, or a selector of the form `provider/id[:level]`.
    example: Run it on quasar-9.1-thinking-max.
  - id: model-alias
    family: model aliases
    needs: [inherit-parent, auto, fast]
    only: '(?i)model|inherit-parent'
    regex: '\binherit-parent\b|(?<=`)auto(?=`)|(?:(?<=\bmodel: )|(?<=\bmodel: ["'']))(?:fast|auto)(?![\w/-])'
    hint: Write `inherit`. Other aliases fail at launch.
    example: Set the role to inherit-parent.
  - id: file-tool
    family: tool names
    needs: [Read, Grep, Glob, Shell, StrReplace, Search, WebFetch, Write, Edit]
    regex: >-
      (?x)(?<=`)(?:Read|Grep|Glob|Shell|StrReplace|ReadLints|SemanticSearch|WebSearch|WebFetch)(?=`)
      | \b(?:Read|Grep|Glob|Shell|StrReplace|WebSearch|WebFetch|Write|Edit)(?=`?[ ]tools?\b)
      | (?:(?<=[a-z,:][ ])|(?<=\())(?:Grep|Glob)\b
      | \b(?:Read|Shell|Grep|Glob)(?=(?:,|,?[ ]and|,?[ ]or)[ ](?:Grep|Glob)\b)
      | (?<=Grep,[ ]|Glob,[ ])(?:Read|Shell)\b
    hint: Pi's tools are `read`, `bash`, `edit` and `write`. Search with `rg` or `find` through `bash`.
    example: Look with the Grep tool.
  - id: question-tool
    family: the question tool
    needs: [Question, allow_multiple]
    regex: '\bAsk(?:User)?Questions?\b|\ballow_multiple\b'
    hint: Ask in chat with numbered options, and end the turn.
    example: Check with AskQuestion.
  - id: host-tool
    family: tools that Pi lacks
    needs: [Todo, Mode, CreatePlan, GenerateImage, CallMcpTool, in-app browser]
    regex: '\b(?:Todo(?:Write|Read)|SwitchMode|(?:Enter|Exit)PlanMode|CreatePlan|GenerateImage|CallMcpTool|in-app browser)\b'
    hint: Pi has no such tool. Keep lists and plans in a Markdown file, and write pictures and pages to files.
    example: List the steps with TodoWrite.
  - id: slash-command
    family: built-in commands
    needs: [/loop, /add-plugin, /visualize, /plugin]
    regex: '(?<![\w/.~>}*-])/(?:loop|add-plugin|visualize|plugin(?= (?:install|marketplace)))(?![\w/-]|\.\w)'
    hint: Install with `pi install`. To wait, launch an async child; its end wakes the parent.
    example: Poll with /loop until green.
  - id: create-skill
    family: built-in skills
    needs: [create-]
    regex: '(?<![\w-])create-(?:skill|rule)(?![\w-])'
    hint: Pi has no such skill. Point to a guide that the package ships.
    example: Draft it with create-skill.
  - id: cursor-path
    family: Cursor's folders
    needs: [.cursor, mcps/]
    regex: '(?<![\w)\]?])\.cursor(?:-plugin)?(?=[/\\`"''])|(?<=[/\\])\.cursor\b|(?<!\w)\.cursor(?:rules|ignore)\b|(?<=`)mcps(?=/`)'
    hint: Use `~/.pi/agent/` for the user and `.pi/` for a project. MCP servers are in `mcp.json` there.
    example: Look in ~/.cursor/skills for it.
  - id: rule-file
    family: Cursor's rules
    needs: [.mdc, alwaysApply]
    regex: '\.mdc\b(?!-)|\balwaysApply\b'
    hint: Pi loads no rules from a package. Have an extension add the text to the prompt.
    example: Mark the rule alwaysApply.
  - id: transcripts
    family: transcripts
    needs: [agent-transcripts]
    regex: '\bagent-transcripts\b'
    hint: The current one is `$PI_SESSION_FILE`, under `~/.pi/agent/sessions/`.
    example: Search agent-transcripts for it.
  - id: cursor-project
    family: Cursor's Projects
    needs: ['Project ']
    regex: '\bProject (?:[Tt]racker|[Ss]tore|[Ww]orker)s?\b'
    hint: Keep the state in files, and delegate with `subagent`.
    example: Note it in the Project store.
  - id: cursor-service
    family: Cursor's services
    needs: [cursor., 'cursor:']
    regex: '(?<![\w@-])cursor\.(?:sh|com)\b(?![(=])|\bcursor://'
    hint: Pi does not talk to Cursor's services. Say what to do locally.
    example: Call https://api9.cursor.sh/run.
  - id: product-name
    family: the product's name
    needs: [Cursor]
    unless: '^\W*Copyright\b'
    regex: '(?<![\w.])Cursor\b(?![(<\[]|-based\b| (?:Bugbot|pagination|position|location|movement)\b)'
    hint: Say Pi, if the sentence is still true of Pi. Attribution needs an allowance.
    example: Restart Cursor afterwards.
  - id: claude-code
    family: Claude Code
    needs: [.claude, CLAUDE_]
    regex: '(?<![\w)\]])\.claude(?:-plugin)?(?=[/\\])|\bCLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)\b'
    hint: Use `~/.pi/agent/` for the user and `.pi/` for a project.
    example: Put it in .claude/agents/ instead.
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
  agents: [delegate, worker, scout, oracle, advisor, reviewer, researcher, evidence-auditor]
  skill_keys: [name, description, license, compatibility, metadata, allowed-tools, disable-model-invocation]
  agent_keys: [name, package, description, advertise, alias, aliases, tools, excludeTools, allowNestedSubagents,
    allowedAgents, model, fast, thinking, systemPromptMode, inheritProjectContext, inheritGlobalContext, inheritSkills,
    defaultContext, async, timeoutMs, toolTimeoutMs, acceptance, acceptanceRole, skill, skills, skillPath, extensions,
    subagentOnlyExtensions, mutationTools, machine, launcher, output, outputMode, outputSchema, defaultReads,
    defaultProgress, interactive, maxSubagentDepth, toolBudget, permission, permissions, memory, runner, metadata]
