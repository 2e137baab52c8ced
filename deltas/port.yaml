# yaml-language-server: $schema=../pstack_sync/data/schemas/port.json
format: 2
upstream:
  url: https://github.com/cursor/plugins
  rev: 195d9359bdc2890f83745df69927528ad4538406
  track: main
  paths: [pstack, cursor-team-kit]
output: vendor/pi-pstack
mount:
  pstack/skills: skills
  pstack/agents: agents
  pstack/docs: docs
  pstack/LICENSE: licenses/pstack.txt
  cursor-team-kit/skills: skills
  cursor-team-kit/agents: agents
  cursor-team-kit/rules: rules
  cursor-team-kit/LICENSE: licenses/cursor-team-kit.txt
host: pi
tested_with:
  pi: 1.11.0
  pi-subagents: 0.88.1
