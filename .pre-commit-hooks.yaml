# Both look at the whole port, since a changed delta affects files that the commit does not touch.
- id: verify-sync
  name: verify-sync
  description: Every file of the port is upstream's, or differs as declared.
  entry: pstack-sync verify-sync
  args: [--tracked]
  language: python
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true
- id: check-piisms
  name: check-piisms
  description: The port ships no Cursor-only text.
  entry: pstack-sync check-piisms
  args: [--tracked]
  language: python
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
  pass_filenames: false
  always_run: true
