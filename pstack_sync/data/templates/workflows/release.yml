# The gate for a release. Call it from the workflow that publishes, or let a version tag start it.
name: port release gate
on:
  push:
    tags: ["v*"]
  workflow_call:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install pstack-sync
        env:
          PACKAGE: ${{ vars.PSTACK_SYNC_PACKAGE || 'SOURCE_OF_THE_PACKAGE' }}
        run: pip install "$PACKAGE"
      - run: pstack-sync sync-upstream --locked --format github
      - name: Nothing that is committed needed the sync
        run: git add --intent-to-add . && git diff --exit-code --stat
      - run: pstack-sync verify-sync --format github
      - run: pstack-sync check-piisms --format github
      - run: pstack-sync doctor --format github
      - run: pstack-sync verify-guards --singly --format github
