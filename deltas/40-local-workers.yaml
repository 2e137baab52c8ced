# yaml-language-server: $schema=../pstack_sync/data/schemas/deltas.json
# Pi has no cloud agents. An async child in a git worktree of its own is the nearest thing, and it runs on this machine.
deltas:
  - id: swarm-workers
    kind: replace
    files: &swarm pstack/skills/swarm/SKILL.md
    regex: 'cloud (?=workers|concurrency)'
    with: "local "
    reason: Workers run on this machine.
  - id: swarm-environment
    kind: replace
    files: *swarm
    find: '`environment: "cloud"`, '
    with: ""
    reason: pi-subagents ignores the parameter.
  - id: swarm-isolation
    kind: span
    files: *swarm
    from: 'Use `environment: "local"`'
    to: user's computer.
    with: >-
      Workers share this machine, so add `worktree: true` for each one that writes in the repository. Its commits stay
      on a branch that the launch names; merge the ones that you keep.
    reason: A worktree gives the isolation that a cloud machine gave.
  - id: swarm-base
    kind: replace
    files: *swarm
    find: "`cloud_base_branch`"
    with: "`worktree: true` and `options.baseRef`, which takes `origin/<branch>` or a commit's SHA"
    reason: The worktree starts from baseRef.

  - id: pull-request-owners
    kind: replace
    files:
      - &full pstack/skills/poteto-mode/playbooks/autopilot-full.md
      - &stack pstack/skills/poteto-mode/playbooks/autopilot-stack.md
    find: Cursor cloud agent per PR
    with: "async `poteto-agent` per PR, launched with `worktree: true`,"
    reason: A worktree gives the isolation that a cloud machine gave.
  - id: autopilot-wake-chain
    kind: span
    files: *full
    from: cloud-sleeper
    to: its own wake)
    with: "`/loop` wake chain"
    reason: The package's loop keeps time, with no sleeping agent.
  - id: autopilot-liveness
    kind: replace
    files: *full
    find: a cloud-agent status / liveness probe
    with: '`subagent` with `action: "status"`'
    reason: pi-subagents reports on its own children.
  - id: stack-wake-chain
    kind: replace
    files: *stack
    find: "cloud-sleeper wake chain: cloud-agent liveness"
    with: '`/loop` wake chain: liveness (`subagent` with `action: "status"`)'
    reason: The package's loop keeps time, with no sleeping agent.
  - id: stack-division
    kind: replace
    files: *stack
    find: the cloud environment forces
    with: that separate worktrees force
    reason: Owners work in worktrees.
  - id: stack-owner
    kind: replace
    files: *stack
    find: a cloud agent must
    with: an owner must
    reason: Owners are local children.
  - id: shipping-verifiers
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/shipping.md
    find: a Cursor cloud agent
    with: "async with `worktree: true` and the PR's head SHA as `options.baseRef`"
    reason: A worktree gives the isolation that a cloud machine gave.
  - id: babysit-twice
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/babysit.md
    find: a cloud one plus a local one
    with: one in another session plus one here
    reason: The second babysitter would be in another Pi session.
  - id: pickup-sources
    kind: replace
    files: [pstack/skills/poteto-mode/SKILL.md, pstack/skills/poteto-mode/playbooks/session-pickup.md]
    find: cloud-agent URL
    with: subagent run id
    reason: Earlier delegated work is known by its run id. Asked for its status, the extension names its transcript.
  - id: children-own-worktrees
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/opening-a-pr.md
    find: subagents inherit it
    with: pass it to subagents as `cwd`
    reason: A child starts in the folder where Pi was started.
  - id: parallel-worktrees
    kind: replace
    files: pstack/skills/poteto-mode/playbooks/opening-a-pr.md
    find: their own worktree,
    with: "their own worktree (`worktree: true`; merge the branch that the launch names),"
    reason: A child gets one only when asked, and on a branch of its own.

  - id: orchestrate-nested-spawn
    kind: span
    files: &orchestrate pstack/skills/poteto-mode/playbooks/orchestrate.md
    from: Task schema
    to: "`environment`"
    with: "`subagent` schema under `poteto-agent`"
    reason: A child can spawn only under an agent that allows it.
  - id: orchestrate-placement
    kind: span
    files: *orchestrate
    from: 'Always `environment: "cloud"`'
    to: at repo paths.
    with: >-
      Always async with `worktree: true`, unless the task needs the main checkout.
      Every child runs on this machine, so workers share its ports, simulators and logins: give `control-ui` and
      `control-cli` runs their own ports, and size the window to what the machine can carry. Children can read the store,
      so a brief may point into it.
    reason: Pi has no remote workers.
  - id: orchestrate-store
    kind: span
    files: *orchestrate
    from: the current agent's store
    to: system prompt)
    with: "`~/.pi/agent/pstack/`, and pass that folder to every `orch` call as `--store`"
    reason: Pi gives an agent no store of its own.
  - id: orchestrate-standing-orders
    kind: span
    files: *orchestrate
    from: Local spawns may
    to: every resume.
    with: A first launch may point at the standing-orders file in the store; paste it in full on every resume.
    reason: Every child is local.
  - id: orchestrate-budget
    kind: span
    files: *orchestrate
    from: the cloud default
    to: exception list
    with: the worktree default and the list of tasks that may use the main checkout
    reason: Every child is local.
  - id: orchestrate-restacks
    kind: span
    files: *orchestrate
    from: Restacks run in cloud
    to: laptop down.
    with: A restack at this scale can overload the machine, so run one at a time and pause new spawns until it ends.
    reason: The restack cannot be sent to another machine.
  - id: orchestrate-durability
    kind: replace
    files: *orchestrate
    find: on one VM when that VM dies
    with: in one worktree when that worktree goes
    reason: Workers live in worktrees.
  - id: orchestrate-probe
    kind: span
    files: *orchestrate
    from: the cloud agent's status
    to: dashboard
    with: '`subagent` with `action: "status"`'
    reason: pi-subagents reports on its own children.
  - id: orchestrate-restart
    kind: span
    files: *orchestrate
    from: "Cursor restart:"
    to: work is not.
    with: >-
      Pi restart: foreground children are dead, and async ones may still be running. Reopen the same session and check
      `action: "status"` before you respawn anything.
    reason: Async children are detached processes that belong to a session.
  - id: orchestrate-reattach
    kind: replace
    files: *orchestrate
    find: reattach cloud work
    with: reattach surviving work
    reason: No work is remote.
