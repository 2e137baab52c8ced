# The text that only Cursor can act on. Every other host starts from these rules, so nothing here names one.
#
# A rule matches the shortest text that shows the fault, so that an allowance can be as narrow.
# It is tried only on lines that hold one of its `needs`. `only` and `unless` test the whole line.
# verify-guards plants each `example`.
rules:
  - id: task-tool
    family: the Task tool
    needs: [Task]
    regex: '(?<=`)Task(?=`)|(?<=\*\*)Task(?=\*\* (?:tool|call))|\bTask(?= (?:tool|sub-?agent|agent|call|schema|prompt|response)s?\b| `\w+`|\(\W{0,3}(?:subagent_type|description|prompt)\b)|(?:(?<=\b[Vv]ia )|(?<=\b[Ss]pawn ))Task\b|(?<![A-Za-z])Task(?= ?(?:工具|ツール|도구))'
    hint: Name the host's own way to start a subagent, or have the step done in the same chat.
    example: Hand the job to the Task tool.
  - id: subagent-type
    family: subagent parameters
    needs: [subagent_type]
    regex: '\bsubagent_type\b'
    hint: Use the host's own parameter for choosing an agent, or name the agent in words.
    example: Set subagent_type first.
  - id: background-flag
    family: subagent parameters
    needs: [_background]
    regex: '\b(?:run_in|is)_background\b'
    hint: Use the host's own way to run a subagent in the background, or leave it out.
    example: Pass run_in_background to it.
  - id: launch-parameter
    family: subagent parameters
    needs: [file_attachments, fork_turns]
    regex: '\b(?:file_attachments|fork_turns)\b'
    hint: Put the paths and the context that the child needs into its task.
    example: List them in file_attachments.
  - id: readonly
    family: read-only subagents
    needs: [eadonly]
    regex: '\breadonly(?=[`"'']?\s?[:=]\s?`?(?:true|false)\b)|\b[Rr]eadonly(?=`? (?:judge|reviewer|explorer|worker|sub-?agent|agent|mode|strips)s?\b(?!\??: \S+;|\??: [\w.<>\[\] |]+[;,]?$)|/Ask\b)|(?<= in )readonly(?=[,.;] )'
    hint: A host that ignores it lets the child write. Use an agent that has no tools for writing.
    example: 'Start it with `readonly: true`.'
  - id: agent-type
    family: built-in agent types
    needs: [general, '`explore`', '`plan`', '`shell`']
    regex: '\bgeneralPurpose\b|(?<=`)(?:explore|plan|shell)(?=` (?:sub-?)?agent)'
    hint: Name an agent that the host has, or one that the package ships.
    example: Use a generalPurpose child.
  - id: chat-mode
    family: chat modes
    needs: [' mode', ' Mode']
    regex: '\b(?:Ask|[Aa]gent|Plan) [Mm]ode\b|\b(?:Custom|Debug|Max) Modes?\b'
    hint: Say which tools the step may use, or name the host's own mode.
    example: Switch to Plan Mode.
  - id: cloud-agent
    family: cloud agents
    needs: [loud, environment]
    regex: '\b[Cc]loud[- ](?:[Aa]gents?|subagents?|workers?|spawns?|sleeper|concurrency)\b|\bcloud_base_branch\b|\benvironment(?=[`"'']?: ?`?["''](?:cloud|local)["'']|`?: ?`?cloud\b)|(?<=`)environment(?=`\))'
    hint: Say where the work runs on this host, such as in a local worktree.
    example: Give it to a cloud agent.
  - id: model-slug
    family: model slugs
    needs: [claude-, gpt-, grok-, gemini-, composer-, opus-, sonnet-, haiku-, kimi-, glm-, deepseek-, qwen, codex-, -thinking, -xhigh, -high, -medium, -low, -max, -fast]
    # In order: a known vendor with a version (GPT-3 and GPT-4 names are common as plain examples); any name with a
    # version and a word that only slugs use; any name with a dotted version, or in backticks, that ends in an effort.
    # After a slash it is the id of a provider/id selector, which is no slug of Cursor's.
    regex: >-
      (?x)(?<![\w/.-])(?:
        (?!gpt-[34](?:o|\.\d)?(?:-mini|-turbo)?(?![\w-]|\.\d))
        (?:claude|gpt|grok|gemini|composer|opus|sonnet|haiku|kimi|glm|deepseek|qwen\d?|codex)
        (?:-[a-z]{1,20}){0,3}-[a-z]?\d\w{0,20}(?:[.-]\w{1,20}){0,8}
      | (?=[a-z.-]{1,40}\d)[a-z]\w{0,20}(?:[.-]\w{1,20}){0,6}-(?:thinking|xhigh|(?:fast|sol)-(?:max|high|medium|low)|(?:max|high|medium|low)-fast)(?:-[a-z]{1,20}){0,3}
      | [a-z]{2,20}(?:-[a-z]{1,20}){0,2}-\d{1,3}\.\d{1,3}(?:-[a-z]{1,20}){0,3}-(?:max|high|medium|low|fast)
      | (?<=`)[a-z]\w{1,20}(?:-[a-z]{1,20}){0,2}-\d{1,2}(?:-\w{1,20}){0,3}-(?:max|high|medium|low|fast)(?=`)
      )(?![\w/-])
    # In program code, a vendor's own name is data, unless that code starts an agent. Those with an effort are Cursor's.
    data: '(?!composer|.*-(?:thinking|xhigh|high|medium|low|max|fast)\b).+'
    launch: '(?i:sub-?agent)|\b(?:Task|Agent)\(|\bcursor-agent\b'
    hint: Name a model as the host does, or let the step inherit the user's.
    example: Run it on quasar-9.1-thinking-max.
  - id: model-alias
    family: model aliases
    needs: [inherit-parent, '`auto`', 'model:']
    only: '(?i)model|inherit-parent'
    regex: '\binherit-parent\b|(?<=`)auto(?=`)|(?:(?<=\bmodel: )|(?<=\bmodel: ["'']))(?:fast|auto)(?![\w/-])'
    hint: Use the host's own word for inheriting the model, or leave the model out.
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
      | (?<![A-Za-z])(?:Read|Grep|Glob|Shell|StrReplace|WebSearch|WebFetch|Write|Edit)(?=`?[ ]?(?:工具|ツール|도구))
    hint: Name the host's own tool, or say what to do, such as search or read.
    example: Look with the Grep tool.
  - id: question-tool
    family: the question tool
    needs: [Question, allow_multiple]
    regex: '\bAskQuestions?\b|\ballow_multiple\b'
    hint: Use the host's own way to ask, or ask in chat with numbered options.
    example: Check with AskQuestion.
  - id: host-tool
    family: built-in tools
    needs: [Todo, SwitchMode, CreatePlan, GenerateImage, CallMcpTool, in-app browser, SendToUser, ManagePullRequest, update_state, uilt-in]
    regex: '\b(?:Todo(?:Write|Read)|SwitchMode|CreatePlan|GenerateImage|CallMcpTool|in-app browser|SendToUser|ManagePullRequest|[Bb]uilt-in (?:PR|pull[- ]request) tools?)\b|(?<![\w.])update_state\b'
    # In program code, update_state is a common name for a function.
    data: update_state
    hint: Name the host's own tool, or say what to do, such as keep a list in a file or open a PR with `gh`.
    example: List the steps with TodoWrite.
  - id: slash-command
    family: built-in commands
    needs: [/loop, /add-plugin, /visualize]
    regex: '(?<![\w/.~>}*-])/(?:loop|add-plugin|visualize)(?![\w/-]|\.\w)'
    hint: Name the host's own command, or say what to do in words.
    example: Poll with /loop until green.
  - id: create-skill
    family: built-in skills
    needs: [create-]
    regex: '(?<![\w-])create-(?:skill|rule)(?![\w-])'
    hint: Point to the host's own guide, or to one that the package ships.
    example: Draft it with create-skill.
  - id: cursor-path
    family: Cursor's folders
    needs: [.cursor, mcps/]
    regex: '(?<![\w)\]?])\.cursor(?:-plugin)?(?=[/\\`"''])|(?<=[/\\])\.cursor\b|(?<!\w)\.cursor(?:rules|ignore)\b|(?<=`)mcps(?=/`)'
    hint: Use the folders in which the host keeps its skills and settings.
    example: Look in ~/.cursor/skills for it.
  - id: rule-file
    family: Cursor's rules
    needs: [.mdc, alwaysApply]
    regex: '\.mdc\b(?!-)|\balwaysApply\b'
    hint: Put the text where the host keeps instructions that always apply.
    example: Mark the rule alwaysApply.
  - id: transcripts
    family: transcripts
    needs: [agent-transcripts]
    regex: '\bagent-transcripts\b'
    hint: Say where the host keeps its transcripts.
    example: Search agent-transcripts for it.
  - id: cursor-project
    family: Cursor's Projects
    needs: ['Project ']
    regex: '\bProject (?:[Tt]racker|[Ss]tore|[Ww]orker)s?\b'
    hint: Keep the state in files.
    example: Note it in the Project store.
  - id: cursor-feature
    family: Cursor's windows and bots
    needs: [Agents, Use as, Grok]
    regex: '\b(?:Agents [Ww]indow|Use as [Mm]ode|Grok [Bb]ots?)\b'
    hint: Say what the user does on this host, or leave the step out.
    example: Open the Agents Window.
  - id: cursor-variable
    family: Cursor's variables
    needs: [CURSOR_]
    # The known ones anywhere, and any other that a shell expands with no default. A key is the user's, and Bugbot's
    # id is on GitHub.
    regex: '\bCURSOR_(?:PLUGIN_\w+|PROJECT_DIR|SKILL_\w+|TRANSCRIPT_PATH|USER_EMAIL|CODE_REMOTE|TRACE_ID|AGENT)\b|(?:(?<=\$)|(?<=\$\{))CURSOR_(?!AUTOMATION_ID\b|\w*(?:KEY|TOKEN)\b)\w+\b(?!:?[-+=])'
    assigned: ' ?=(?!=)'
    hint: The host does not set it, so it is empty. Use the host's own variable, or a path from the skill's folder.
    example: Run $CURSOR_PLUGIN_ROOT/go.sh first.
  - id: cursor-service
    family: Cursor's services
    needs: [cursor., 'cursor:']
    regex: '(?<![\w@-])cursor\.(?:sh|com)\b(?![(=])|\bcursor://'
    hint: The host does not talk to that service. Say what to do locally.
    example: Call https://api9.cursor.sh/run.
  - id: product-name
    family: the product's name
    needs: [Cursor]
    unless: '^\W*Copyright\b'
    regex: '(?<![\w.])Cursor\b(?![(<\[]|-based\b| (?:Bugbot|pagination|position|location|movement)\b)'
    hint: Name the host, if the sentence is still true of it. Attribution needs an allowance.
    example: Restart Cursor afterwards.

names:
  skill_keys: [name, description, license, compatibility, metadata, allowed-tools]
