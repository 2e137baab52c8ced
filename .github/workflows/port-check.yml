# On each pull request: the port is in step with its pin, and the report goes to the run's summary.
name: port check
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install pstack-sync
        env:
          PACKAGE: ${{ vars.PSTACK_SYNC_PACKAGE || '.' }}
        run: pip install "$PACKAGE"
      - run: pstack-sync sync-upstream --locked --format github
      - name: Nothing that is committed needed the sync
        run: git add --intent-to-add . && git diff --exit-code --stat
      - run: pstack-sync verify-sync --format github
      - run: pstack-sync check-piisms --format github
      - run: pstack-sync doctor --format github
      - name: Report
        if: ${{ !cancelled() }}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          pstack-sync parity-report --against "$BASE" --output "$RUNNER_TEMP/parity.html" || true
          pstack-sync parity-report --against "$BASE" >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: parity-report
          path: ${{ runner.temp }}/parity.html
