# Claude Code, as version 2.1.358 behaves. This is an ordinary host file; docs/host-files.md explains its keys.
name: Claude Code
# The Agent tool has subagent_type, and answers to Task too.
native: [task-tool, subagent-type]
rules:
  - id: background-flag
    except: run_in_background
    hint: In an agent's frontmatter the key is `background`.
    example: Set is_background on it.
  - id: launch-parameter
    hint: Name the files in `prompt`. The agent type `fork` starts a child with this chat's context.
  - id: readonly
    hint: 'Claude Code ignores it, and the child can write. Start `Explore`, or an agent with `disallowedTools: Edit, Write`.'
  - id: agent-type
    hint: The built-in agents are `general-purpose`, `Explore` and `Plan`. A plugin's agent is `PLUGIN:NAME`.
  - id: chat-mode
    except: 'Plan [Mm]ode'
    hint: Claude Code has plan mode, and no ask or agent mode. Say which tools the step may use.
    example: Switch to Ask mode.
  - id: cloud-agent
    hint: 'A child runs on this machine. Give the child a checkout of its own with `isolation: "worktree"`.'
  - id: model-slug
    except: 'claude-(?:fable|opus|sonnet|haiku)-\d+(?:-\d+)*|claude-3(?:-\d)?-(?:opus|sonnet|haiku)-(?:\d{8}|latest)'
    unless: Codex
    hint: The Agent tool takes `fable`, `opus`, `sonnet` or `haiku` as its `model`, and the effort as `effort`.
  - id: model-alias
    hint: Leave `model` out of the call to inherit the model. In an agent's frontmatter, write `inherit` or `haiku`.
  - id: file-tool
    except: Read|Write|Edit|WebFetch|WebSearch|Grep|Glob  # search-tool has the last two
    unless: &tool-list '^\W*(?:(?:allowed|disallowed)-?)?[Tt]ools\W?:'
    hint: The tools are Read, Write, Edit and Bash. Search with `grep` or `find` through Bash.
    example: Run it with the Shell tool.
  - id: question-tool
    hint: Ask with `AskUserQuestion`. Its key for several answers is `multiSelect`.
  - id: host-tool
    hint: Claude Code offers no such tool by default. Keep lists in a file, plan with `EnterPlanMode`, and use `gh` for a PR.
  - id: slash-command
    except: /loop
    hint: Install with `/plugin install PLUGIN@MARKETPLACE`.
    example: Install it with /add-plugin.
  - id: create-skill
    hint: Claude Code has no such skill built in. Point to a guide that the plugin ships.
  - id: cursor-path
    hint: Use `~/.claude/` for the user and `.claude/` for a project. Each has `skills/`, `agents/` and `rules/`.
  - id: rule-file
    unless: &compared Claude Code(?!'s)  # a line that names both hosts compares them
    hint: Claude Code loads `.md` files in `~/.claude/rules/`, and no rules from a plugin. A SessionStart hook can print a rule.
  - id: transcripts
    hint: They are `~/.claude/projects/CWD-WITH-DASHES/SESSION.jsonl`, and a child's are in `SESSION/subagents/`.
  - id: cursor-project
    hint: Keep the state in files, and delegate with the Agent tool.
  - id: cursor-variable
    hint: Claude Code does not set it. A hook has `CLAUDE_PLUGIN_ROOT` and `CLAUDE_PROJECT_DIR`.
  - id: cursor-service
    hint: Claude Code does not talk to Cursor's services. Say what to do locally.
  - id: product-name
    unless: *compared
    hint: Say Claude Code, if the sentence is still true of Claude Code. Attribution needs an allowance.
  - id: other-host
    family: other hosts' words
    # The last line passes over a file whose title names the other host.
    regex: >-
      (?x)(?:(?<=`)(?:spawn_agent|wait_agent|invoke_agent|activate_skill|update_plan|request_user_input\w*)(?=`)
      | (?<![\w/])/skill: | (?<![\w)\]])\.pi/
      )(?<!\A\#[ ].*\b(?:Codex|Gemini|Pi)\b(?s:.*))
    unless: Codex|Gemini|\bPi\b
    hint: Start a child with the Agent tool and a skill with the Skill tool. Ask with `AskUserQuestion`.
    example: Start it with `spawn_agent`.
  - id: listed-tool
    family: tool names
    regex: '\b(?:Shell|StrReplace|ReadLints|SemanticSearch)\b(?<=^\W*(?:(?:allowed|disallowed)-?)?[Tt]ools\W?:.*)'
    hint: List Bash, Edit, Read, Grep or Glob.
    example: 'tools: Read, StrReplace'
  - id: search-tool
    family: tool names
    # Only an agent that lists Grep or Glob gets that tool. The last line passes over such an agent's file.
    regex: >-
      (?x)(?<![A-Za-z])(Grep|Glob)(?![A-Za-z0-9_])
      (?:(?<=(?:[a-z,:](?:[ ]|[ \r]*\n[ >]*)|\()\1) | (?<=`\1)(?=`)
      | (?=`?\s*(?:tools?\b|工具|ツール|도구) | (?:,|,?\s+and|,?\s+or)\s+(?:Grep|Glob)\b))
      (?<!\A\ufeff?---\r?\n(?:(?!---).*\n)*tools:(?:.*\n(?!---)[ -])*.*\b\1\b(?s:.*))
    unless: *tool-list
    hint: Search with `grep` or `find` through Bash, or list the tool under `tools` in the agent's frontmatter.
    example: Look with the Grep tool.
  - id: nested-skill
    family: folders that Claude Code does not read
    regex: '\.claude/skills/[^\s/`]+/[^\s/`]+/SKILL\.md'
    hint: Claude Code finds a skill only at `skills/NAME/SKILL.md`, and not in a folder of skills below that.
    example: Save it as .claude/skills/team/brew/SKILL.md for later.

names:
  skills: [batch, claude-api, code-review, dataviz, debug, deep-research, doctor, fewer-permission-prompts, loop,
    plugin-authoring, run, run-skill-generator, security-review, simplify, update-config, verify, workflow-authoring]
  commands: [add-dir, agents, autocompact, clear, color, compact, config, context, effort, exit, export, fast, focus, goal,
    help, hooks, init, insights, login, logout, mcp, memory, model, output-style, permissions, plan, plugin, recap,
    reload-plugins, reload-skills, rename, resume, rewind, skills, status, tasks, usage]
  agents: [general-purpose, Explore, Plan, claude, fork, statusline-setup]
  tools: [Agent, Task, AskUserQuestion, Bash, CronCreate, CronDelete, CronList, Edit, EnterPlanMode, EnterWorktree,
    ExitPlanMode, ExitWorktree, ListAgents, Monitor, NotebookEdit, Read, ReportFindings, ScheduleWakeup, SendMessage,
    Skill, TaskStop, ToolSearch, WebFetch, WebSearch, Workflow, Write]
  skill_keys: [disable-model-invocation, user-invocable, when_to_use, argument-hint, arguments, model, effort, context,
    agent, hooks, paths, shell, version]
  agent_keys: [name, description, model, effort, tools, disallowedTools, maxTurns, skills, memory, background, isolation,
    color]

loader:
  manifest:
    paths: [.claude-plugin/plugin.json]
    values: {name: '[^\s:]+', version: '.+', skills: '\./.*', agents: '\./.*\.md', commands: '\./.*'}
    adds_skills: true
  frontmatter:
    # The frontmatter ends at the first three dashes, even inside a value.
    regex: '\A\ufeff?---\s*\n((?s:.*?))---'
    # A value that has a sign of YAML's, and is not quoted or a list already. In a file with CRLF endings Claude Code
    # repairs less: no value with a quote first, and nothing in frontmatter with a block, braces or a comment.
    requote: >-
      (?mx)(?<=^[A-Za-z_-]+:[ ]+)
      (?![ ]|(?:".*"|'.*'|\[[^\[\]\n]*\])\r?$)
      (?=,|.*(?:[{}\[\]*&#!|>%@`]|:[ ]))
      (?!(?:["'|>]|.*[ ]\#).*\r)
      (?<!^[\w-]+:[ ](?:[|>].*|\{.*\}|.*[ ]\#.*)\r(?s:.*))(?!(?s:.*)^[\w-]+:[ ](?:[|>].*|\{.*\}|.*[ ]\#.*)\r)
      [^\r\n]+
    takes_tabs: true
    ignored_limits:
      readonly: 'Write `disallowedTools: Edit, Write, NotebookEdit` in an agent.'
  skills:
    named_by: folder
    described_by: [description, when_to_use]
    typed_as: /
    takes_bare_names: true
    hidden_by: {key: disable-model-invocation, value: '(?i)["'']?\s*(?:true|yes|on|1)\s*["'']?', refused: true}
  agents:
    models: 'inherit|(?:fable|opus|sonnet|haiku|claude-(?:fable|opus|sonnet|haiku)-\d+(?:-\d+)*|claude-3[\w-]+)(?:\[1m\])?'
  loads_commands: true

starter:
  install:
    - claude plugin marketplace add {{ package }}
    - claude plugin install {{ plugin }}@{{ plugin }}-port
  templates:
    files/plugin.json: |
      {
        "name": "{{ plugin }}",
        "version": "0.1.0+{{ short_rev }}",
        "description": "{{ plugin }}, ported to Claude Code.",
        "author": { "name": "The port's maintainers" }
      }
    files/marketplace.json: |
      {
        "name": "{{ plugin }}-port",
        "description": "The port of {{ plugin }} to Claude Code.",
        "owner": { "name": "The port's maintainers" },
        "plugins": [{ "name": "{{ plugin }}", "source": "./" }]
      }
    files/read-only.md: |
      ---
      name: read-only
      description: Reads, searches and reports, and has no tools for editing. Start this agent when a skill names it.
      disallowedTools: Edit, Write, NotebookEdit, Agent
      ---

      Do the task by reading and searching, and put the result in your answer.
      Change nothing: run no command that writes a file, or that changes a repository or a service.
  deltas:
    - id: plugin-manifest
      kind: add
      path: .claude-plugin/plugin.json
      from: files/plugin.json
      template: true
      reason: It names the plugin. The version follows the pin, since Claude Code keeps a copy of each version.
    - id: marketplace
      kind: add
      path: .claude-plugin/marketplace.json
      from: files/marketplace.json
      reason: Claude Code installs a plugin from a marketplace.
    - id: called-skills
      kind: frontmatter
      files: '{{ called_hidden_skills }}'
      remove: [disable-model-invocation]
      reason: Other skills call these skills, and the Skill tool refuses a skill that has this key.
    - id: skill-name
      kind: frontmatter
      files: '{{ misnamed_skills }}'
      set: {name: '{{ folder }}'}
      reason: The name in the frontmatter is the skill's short command, and the text calls the skill by its folder.
    - id: agent-tool
      kind: replace
      files: &prose '**/*.md'
      regex: '(?<=`)Task(?=` (?:tool|call|prompt|response|sub-?agent|with `subagent_type))|\bTask(?= (?:tool|schema)\b| `model`)|(?<=\bvia )Task\b(?! [A-Z])'
      with: Agent
      reason: The tool that starts a child is called Agent.
    - id: subagent
      kind: replace
      files: *prose
      regex: '\bTask (?=sub-?agents?\b)'
      with: ''
      reason: Claude Code has one kind of subagent.
    - id: read-only-launch
      kind: replace
      files: *prose
      regex: '`generalPurpose`\n((?: *- `model`.*\n)?) *- `readonly`: `true`\n'
      with: "`{{ plugin }}:read-only`\n\\1"
      reason: A launch has no readonly parameter, so the launch starts an agent without the tools that edit.
    - id: read-only-agent
      only_with: read-only-launch
      kind: add
      path: agents/read-only.md
      from: files/read-only.md
      reason: The agent for a read-only launch. The agent still has Bash, which only its prompt restricts.
    - id: writable-launch
      kind: replace
      files: *prose
      regex: ', agent mode \(`readonly: false`\)'
      with: ''
      reason: A child has every tool by default.
    - id: general-agent
      kind: replace
      files: *prose
      regex: '\bgeneralPurpose\b|(?<=subagent_type: ")shell(?=")'
      with: general-purpose
      reason: This built-in agent has every tool.
    - id: explore-agent
      kind: replace
      files: *prose
      regex: '(?<=subagent_type: ")explore(?=")|(?<=`)explore(?=` sub-?agent)'
      with: Explore
      reason: The built-in agent's name has a capital.
    - id: plan-agent
      kind: replace
      files: *prose
      regex: '(?<=subagent_type: ")plan(?=")|(?<=`)plan(?=` sub-?agent)'
      with: Plan
      reason: The built-in agent's name has a capital.
    - id: agent-names
      kind: replace
      files: *prose
      regex: '(?<=subagent_type`?: ["`]?)({{ agents }})(?=["`])'
      with: '{{ plugin }}:\1'
      reason: A plugin's agent starts only by its full name.
    - id: agent-names-in-prose
      kind: replace
      files: *prose
      regex: '(?<=\*\*|`)(?:(?<=\b(?i:launch|spawn|dispatch|delegate to) (?:the |an? )?[*`]+)|(?=[^*`\n]+[*`]+ (?:sub-?)?agent\b))({{ agents }})(?=[*`])(?![*`]+ skill\b)'
      with: '{{ plugin }}:\1'
      reason: A plugin's agent starts only by its full name.
    - id: agent-background
      kind: frontmatter
      files: &agents '{{ agent_files }}'
      rename: {is_background: background}
      reason: The key has another name.
    - id: agent-read-only
      kind: replace
      files: *agents
      regex: '(?<=\n)readonly: true(?=\n)(?<=\A---\n(?:(?!---).*\n)*.*)'
      with: 'disallowedTools: Edit, Write, NotebookEdit'
      reason: Claude Code ignores readonly.
    - id: agent-model
      kind: replace
      files: *agents
      regex: '(?<=\nmodel: )fast(?=\n)'
      with: haiku
      reason: Claude Code would send the word fast to the API.
    - id: skill-commands
      kind: replace
      files: *prose
      regex: '(?<![^\s`("])(?<!\]\(|\b(?:cd|ls|GET|POST|PUT|PATCH|DELETE) )/({{ skills }})(?![\w/:-]|\.\w)'
      with: '/{{ plugin }}:\1'
      reason: The full name always starts the plugin's skill. A bare name may be a built-in command's.
    - id: skill-names
      kind: replace
      files: *prose
      regex: '(?<=\*\*|`)(?=[\w-]+(?:\*\*|`) skill\b|principle-[\w-]+\*\*)({{ skills }})(?![\w-])'
      with: '{{ plugin }}:\1'
      reason: The Skill tool lists a plugin's skill by its full name. A bare name may be a built-in skill's.
    - id: claude-models
      kind: replace
      files: *prose
      regex: '(?<![\w/.-])claude-(?:[\d.]+-)?(fable|opus|sonnet|haiku)(?:-[\d.]+)*(?:-(?:thinking|xhigh|high|medium|low|max|fast))+(?![\w/-])'
      with: '\1'
      reason: The Agent tool takes a model's family. The child runs at its usual effort.
    - id: fast-models
      kind: replace
      files: *prose
      regex: '(?<![\w/.-])(?:gpt|grok|gemini|composer)-\d[\w.-]*-fast(?:-(?:xhigh|high|medium|low|max))?(?![\w/-])'
      with: sonnet
      reason: Claude Code runs no other vendor's models. This model takes the roles of their fast models.
    - id: other-models
      kind: replace
      files: *prose
      regex: '(?<![\w/.-])(?:gpt|grok|gemini|composer)-\d[\w.-]*-(?:thinking|xhigh|high|medium|low|max)(?![\w/-])'
      with: opus
      reason: Claude Code runs no other vendor's models, so a panel of models has fewer families than upstream's.
    - id: inherit-model
      kind: replace
      files: *prose
      regex: '\binherit-parent\b'
      with: inherit
      reason: This is Claude Code's word for the parent's model.
    - id: question-tool
      kind: replace
      files: *prose
      regex: '\bAskQuestion\b'
      with: AskUserQuestion
      reason: The tool has another name.
    - id: several-answers
      kind: replace
      files: *prose
      regex: '(?<=`)allow_multiple(?=: |`)'
      with: multiSelect
      reason: The question's key has another name.
    - id: shell-tool
      kind: replace
      files: *prose
      regex: '\bShell(?=`? tool\b|, (?:Grep|Glob|Read)\b)'
      with: Bash
      reason: The tool has another name.
    - id: grep-tool
      kind: replace
      files: *prose
      regex: '(?<=[a-z,:] |\()Grep\b(?! tool)(?<!(?:^|\n)[\w-]*[Tt]ools:.*)(?<!\A---\n(?:(?!---).*\n)*tools:(?:.*\n(?!---)[ -])*.*\bGrep\b(?s:.*))'
      with: '`grep`'
      reason: Only an agent that lists Grep has that tool. Elsewhere the model runs the program through Bash.
    - id: glob-tool
      kind: replace
      files: *prose
      regex: '(?<=[a-z,:] |\()Glob\b(?! tool| patterns?\b)(?<!(?:^|\n)[\w-]*[Tt]ools:.*)(?<!\A---\n(?:(?!---).*\n)*tools:(?:.*\n(?!---)[ -])*.*\bGlob\b(?s:.*))'
      with: '`find`'
      reason: Only an agent that lists Glob has that tool. Elsewhere the model runs the program through Bash.
    - id: loop-command
      kind: replace
      files: *prose
      regex: 'Cursor(?=''s `/loop`)|(?<=`/loop` is )Cursor(?=''s)'
      with: Claude Code
      reason: Claude Code has /loop too. Every other use of the product's name needs a decision.
    - id: install-command
      kind: replace
      files: *prose
      regex: '/add-plugin {{ plugin }}(?![\w-])'
      with: /plugin install {{ plugin }}@{{ plugin }}-port
      reason: The plugin comes from the port's marketplace.
    - id: user-rules
      kind: replace
      files: *prose
      regex: '\.cursor/rules/([\w-]+)\.mdc\b(?<!://\S*)'
      with: .claude/rules/\1.md
      reason: Claude Code adds the Markdown files of this folder to every session.
    - id: folders
      kind: replace
      files: *prose
      regex: '\.cursor(?=/(?:skills|agents|plugins|worktrees)\b|/projects/\*)(?<!://\S*)'
      with: .claude
      reason: Claude Code has the same folders under its own name.
