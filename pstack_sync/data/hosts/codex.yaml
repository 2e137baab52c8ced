# Codex CLI, as version 0.177.3 behaves. This is an ordinary host file; docs/host-files.md explains its keys.
name: Codex
rules:
  - id: task-tool
    hint: Start a child with `spawn_agent`, and collect its answer with `wait_agent`.
  - id: subagent-type
    hint: '`spawn_agent` has no such parameter, and Codex loads no agents from a plugin. Put the agent''s prompt into `message`.'
  - id: background-flag
    hint: A child always runs in the background. Call `wait_agent` where the step needs the answer.
  - id: launch-parameter
    except: fork_turns
    hint: Name the files in `message`.
  - id: readonly
    hint: '`spawn_agent` refuses it. Forbid writing in `message`, or have users define an agent with a `sandbox_mode`.'
  - id: agent-type
    hint: 'Leave the type out. `fork_turns: "none"` starts a child without this chat''s context.'
  - id: chat-mode
    except: 'Plan [Mm]ode'
    hint: A user can turn plan mode on. Codex has no ask or agent mode, so say which tools the step may use.
    example: Switch to Ask mode.
  - id: cloud-agent
    hint: A child runs on this machine, in the same folder. Give the child a git worktree in its `message`.
  - id: model-slug
    except: 'gpt-[\d.]+(?:-(?!(?:thinking|xhigh|high|medium|low|max|fast)\b)[a-z]+)*(?:(?<=-codex)-max)?'
    unless: Claude Code
    hint: Give `spawn_agent` a model that `list_agent_models` lists, and the effort as `reasoning_effort`.
  - id: model-alias
    hint: Leave `model` out of the call to inherit the model.
  - id: file-tool
    hint: Codex runs commands with `exec_command` and edits with `apply_patch`. Read and search with `cat` and `rg`.
  - id: question-tool
    hint: Ask with `request_user_input_async`, which takes one choice or free text, or ask in chat.
  - id: host-tool
    hint: Codex offers no such tool by default. Keep lists and plans in a file, and use `gh` for a PR.
  - id: slash-command
    hint: Install with `codex plugin add`. To wait, call `wait_agent` or `sleep` in a loop.
  - id: create-skill
    hint: The built-in skill is `skill-creator`.
  - id: cursor-path
    hint: Skills are in `.agents/skills/`, in a project or under `~`. Settings and sessions are in `~/.codex/`.
  - id: rule-file
    unless: &compared Codex(?!'s)  # a line that names both hosts compares them
    hint: Codex loads no rules from a plugin. What must always apply goes into the user's or the project's `AGENTS.md`.
  - id: transcripts
    hint: They are `~/.codex/sessions/YYYY/MM/DD/rollout-*.jsonl`, for all projects together.
  - id: cursor-project
    hint: Keep the state in files, and delegate with `spawn_agent`.
  - id: cursor-variable
    hint: Codex does not set it. Give the path from the skill's folder.
  - id: cursor-service
    hint: Codex does not talk to Cursor's services. Say what to do locally.
  - id: product-name
    unless: *compared
    hint: Say Codex, if the sentence is still true of Codex. Attribution needs an allowance.
  - id: other-host
    family: other hosts' words
    # The last line passes over a file whose title names the other host.
    regex: >-
      (?x)(?:(?<![\w-])(?<!Claude[ ]|AI[ ])(?:Agent|Skill|Bash)(?=(?:`|\*\*)?[ ]tool\b)
      | \b(?:AskUserQuestion|(?:Enter|Exit)PlanMode|(?:Multi|Notebook)Edit|CLAUDE_(?:SKILL_DIR|PROJECT_DIR))\b
      | (?<=`)(?:general-purpose|invoke_agent|activate_skill|Task(?:Create|Update|List|Get))(?=`)
      | (?<=\bmodel`?:[ ][`"]?)(?:fable|opus|sonnet|haiku)(?![\w-]) | \bCLAUDE_PLUGIN_ROOT(?=\}?/skills/)
      | (?<![\w/])/skill: | (?<![\w)\]])\.(?:pi|claude)/
      )(?<!\A\#[ ].*\b(?:Claude|Gemini|Pi)\b(?s:.*))
    unless: Claude Code|Gemini|\bPi\b
    hint: Start a child with `spawn_agent`, and a skill by reading its `SKILL.md`. A project's skills are in `.agents/skills/`.
    example: Hand the job to the Agent tool.

names:
  skills: [create-statusline, imagegen, openai-docs, review-agent, skill-creator, skill-installer]
  tools: [apply_patch, exec, exec_command, followup_task, interrupt_agent, list_agent_models, list_agents,
    list_mcp_resource_templates, list_mcp_resources, read_mcp_resource, request_user_input, request_user_input_async,
    send_message, send_message_to_user_async, sleep, spawn_agent, view_image, wait, wait_agent, write_stdin]

loader:
  manifest:
    paths: [.codex-plugin/plugin.json, .claude-plugin/plugin.json]
    values: {name: '[\w.-]+', version: '[\w.+-]+', skills: '\./.+'}
  frontmatter:
    regex: '\A[^\S\n]*---[^\S\n]*\n((?:.*\n)+?)[^\S\n]*---[^\S\n]*(?:\n|\Z)'
    requote: '(?m)(?<=^[^:\n]+:[ \t]+)(?![\s"''|>#])(?=[@`]|\[(?![^\[\]@`\n]*\]\r?$)|\{(?![^{}@`\n]*\}\r?$)|(?:(?! #).)*:[ \t]+[^\s#]).+?(?= +#|\r?$)'
    needs_utf8: true
    ignored_limits:
      readonly: Forbid writing in the text.
  skills:
    depth: 6
    skips: [dot-folders, symlinks]
    longest_name: 64
    shapes: {name: text, description: text, metadata: map}
    typed_as: $
    hidden_by:
      file: agents/openai.yaml
      key: policy.allow_implicit_invocation
      value: false|False|FALSE
      shapes: {interface: map, dependencies: map, policy: map}
  loads_commands: true

starter:
  install:
    - codex plugin marketplace add {{ package }}
    - codex plugin add {{ plugin }}@{{ plugin }}-port
  templates:
    files/plugin.json: |
      {
        "name": "{{ plugin }}",
        "version": "0.1.0+{{ short_rev }}",
        "description": "{{ plugin }}, ported to Codex."
      }
    files/marketplace.json: |
      {
        "name": "{{ plugin }}-port",
        "plugins": [{ "name": "{{ plugin }}", "source": { "source": "local", "path": "./" } }]
      }
    files/openai.yaml: |
      policy:
        allow_implicit_invocation: false
  deltas:
    - id: plugin-manifest
      kind: add
      path: .codex-plugin/plugin.json
      from: files/plugin.json
      template: true
      reason: It names the plugin. The version follows the pin, since Codex keeps a copy of each version.
    - id: marketplace
      kind: add
      path: .agents/plugins/marketplace.json
      from: files/marketplace.json
      reason: Codex installs a plugin from a marketplace.
    - id: hidden-skills
      kind: add
      beside: skills/**/SKILL.md
      if_true: disable-model-invocation
      path: agents/openai.yaml
      from: files/openai.yaml
      reason: Codex ignores the key in the frontmatter, and hides a skill from the model only by this file.
    - id: skill-name
      kind: frontmatter
      files: '{{ misnamed_skills }}'
      set: {name: '{{ folder }}'}
      reason: Codex knows a skill by the name in its frontmatter, and the text calls the skill by its folder.
    - id: hidden-skill-files
      kind: insert
      files: '{{ callers_of_hidden_skills }}'
      after: '(?m)(?<=\n)---$'
      match: first-regex
      text: "\nYour list of skills leaves some of this plugin's out. To use such a skill, read `../<name>/SKILL.md`."
      reason: Codex has no tool for skills, and does not tell the model where a hidden skill is.
    - id: agent-skill-files
      kind: insert
      files: &agents '{{ agent_files }}'
      after: '(?m)(?<=\n)---$'
      match: first-regex
      text: "\nTo use a skill of this plugin, read `../skills/<name>/SKILL.md`, counted from this file's folder."
      reason: A child gets an agent's file as its prompt, and may not have the skill in its list.
    - id: agent-keys
      kind: frontmatter
      files: *agents
      remove: [is_background, model]
      reason: Codex loads no agents from a plugin, so nothing reads these keys.
    - id: agent-prompts
      kind: replace
      files: &prose '**/*.md'
      regex: '`subagent_type(?:: "({{ agents }})"|`: `({{ agents }}))`'
      with: the prompt of `\1\2` (give the child the path of that agent's file, in this plugin's `agents/`)
      reason: Codex loads no agents from a plugin, so the child reads the agent's file.
    - id: agent-prompts-in-prose
      kind: replace
      files: *prose
      regex: '(\*\*|`)(?:{{ agents }})\1(?: (?:sub-?)?agent\b|(?<=\b(?i:launch|spawn|dispatch|delegate to) (?:the |an? )?[*`]+[^*`\n]+[*`]+)(?! skill\b))'
      with: \g<0> (give the child the path of that agent's file, in this plugin's `agents/`)
      reason: Codex loads no agents from a plugin, so the child reads the agent's file.
    - id: fresh-child
      kind: replace
      files: *prose
      regex: '`subagent_type(`?: `?)"?(?:generalPurpose|shell|explore)"?`'
      with: '`fork_turns\1"none"`'
      reason: Codex has no types of children. By default a child gets the whole chat, and upstream's starts fresh.
    - id: general-agent
      kind: replace
      files: *prose
      find: '`generalPurpose`'
      with: '`spawn_agent` alone'
      reason: A child with no agent's prompt is the general one.
    - id: spawn-tool
      kind: replace
      files: *prose
      regex: '`Task`(?= (?:tool|call|prompt|response|sub-?agent|with the prompt))|\bTask(?= (?:tool|schema)\b| `model`)|(?<=\bvia )Task\b(?! [A-Z])'
      with: '`spawn_agent`'
      reason: This tool starts a child.
    - id: subagent
      kind: replace
      files: *prose
      regex: '\bTask (?=sub-?agents?\b)'
      with: ''
      reason: Codex has one kind of subagent.
    - id: background-launch
      kind: replace
      files: *prose
      find: '`run_in_background: true`'
      with: no immediate `wait_agent`
      reason: A child runs in the background until the parent waits for it.
    - id: writable-launch
      kind: replace
      files: *prose
      regex: ', agent mode \(`readonly: false`\)'
      with: ''
      reason: A child has every tool, and spawn_agent refuses this parameter.
    - id: skill-commands
      kind: replace
      files: *prose
      regex: '(?<![^\s`("])(?<!\]\(|\b(?:cd|ls|GET|POST|PUT|PATCH|DELETE) )/({{ skills }})(?![\w/:-]|\.\w)'
      with: '${{ plugin }}:\1'
      reason: A user starts a plugin's skill with $ and its full name.
    - id: skill-creator
      kind: replace
      files: *prose
      regex: '(?<![\w/-])create-skill(?![\w/-])'
      with: skill-creator
      reason: This built-in skill writes skills.
    - id: skill-creator-host
      kind: replace
      files: *prose
      regex: 'Cursor(?=''s built-in `skill-creator`)|(?<=\*\*skill-creator\*\* skill \()Cursor(?=''s)'
      with: Codex
      reason: Codex has that skill built in. Every other use of the product's name needs a decision.
    - id: openai-models
      kind: replace
      files: *prose
      regex: '(?<![\w/.-])(gpt-[\d.]+(?:-(?!(?:thinking|xhigh|high|medium|low|max|fast)\b)[a-z]+)*)(?:-(?:thinking|xhigh|high|medium|low|max|fast))+(?![\w/-])'
      with: '\1'
      reason: A model's name has no effort in it. The child inherits the parent's effort.
    - id: fast-models
      kind: replace
      files: *prose
      regex: '(?<![\w/.-])(?:claude|grok|gemini|composer)-[\w.-]*-fast(?:-(?:xhigh|high|medium|low|max))?(?![\w/-])'
      with: gpt-6.2-sol
      reason: Codex runs no other vendor's models. This model takes the roles of their fast models.
    - id: other-models
      kind: replace
      files: *prose
      regex: '(?<![\w/.-])(?:claude|grok|gemini|composer)-(?=[a-z-]*\d)[\w.-]*-(?:thinking|xhigh|high|medium|low|max)(?![\w/-])'
      with: gpt-6.3-astra
      reason: Codex runs no other vendor's models, so a panel of models has fewer families than upstream's.
    - id: inherit-model
      kind: replace
      files: *prose
      regex: '\binherit-parent\b'
      with: inherit
      reason: The word stands for a launch without a model, and is no name of Cursor's.
    - id: question-tool
      kind: replace
      files: *prose
      regex: '\bAskQuestion\b'
      with: request_user_input_async
      reason: The default model asks with this tool.
    - id: shell-tool
      kind: replace
      files: *prose
      regex: '\bShell(?= tool\b|, (?:Grep|Glob|Read)\b)'
      with: '`exec_command`'
      reason: This tool runs a command.
    - id: read-tool
      kind: replace
      files: *prose
      regex: '\bRead(?=, (?:Grep|Glob)\b)|(?<=\b(?:Grep|Glob)(?: to [^,.\n]+)?, )Read\b'
      with: '`cat`'
      reason: Codex has no tool for reading. The model runs a program.
    - id: grep-tool
      kind: replace
      files: *prose
      regex: '(?<=[a-z`,:] |\()Grep\b(?! tool)(?<!(?:^|\n)[\w-]*[Tt]ools:.*)'
      with: '`rg`'
      reason: Codex has no tool for searching. The model runs a program.
    - id: glob-tool
      kind: replace
      files: *prose
      regex: '(?<=[a-z`,:] |\()Glob\b(?! tool| patterns?\b)(?<!(?:^|\n)[\w-]*[Tt]ools:.*)'
      with: '`rg --files`'
      reason: Codex has no tool for finding files. The model runs a program.
    - id: skill-folders
      kind: replace
      files: *prose
      regex: '\.cursor(?=/skills\b)(?<!://\S*)'
      with: .agents
      reason: Codex reads skills from this folder, in a project and under the user's home.
    - id: plugin-folder
      kind: replace
      files: *prose
      regex: '(?<=~/)\.cursor(?=/plugins\b)'
      with: .codex
      reason: Codex keeps installed plugins here.
    - id: transcript-folder
      kind: replace
      files: *prose
      find: ~/.cursor/projects/*/
      with: ~/.codex/sessions/
      reason: This folder has the transcripts of every project.
    - id: settings-file
      kind: replace
      files: *prose
      regex: '~/\.cursor/rules/([\w-]+)\.mdc\b'
      with: ~/.codex/\1.md
      reason: A skill that names this file reads it. Codex does not load the file by itself; AGENTS.md can point to it.
