# The README's test command and the slow tests, on the oldest and the newest Python that the package is tested with.
# Beside them, the real port in the real Pi, its report in both browsers, and new ports in the other hosts.
name: tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - run: python3 -m venv .venv && .venv/bin/pip install -q nox uv && .venv/bin/nox
      - run: .venv/bin/nox -s slow
  real-port:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        session: [pi, browser, upstream, hosts]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - name: Allow the namespaces in which the hosts run
        if: matrix.session == 'pi' || matrix.session == 'hosts'
        # Ubuntu 24.04 forbids the user namespaces that bubblewrap and unshare need.
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: git clone -q https://github.com/cursor/plugins "$RUNNER_TEMP/upstream"
      - run: python3 -m venv .venv && .venv/bin/pip install -q nox uv && .venv/bin/nox -s "$SESSION"
        env:
          SESSION: ${{ matrix.session }}
          PSTACK_SYNC_UPSTREAM: ${{ runner.temp }}/upstream
          # The runner's image has both browsers and their drivers. Its chromedriver is built for its Chrome.
          CHROMIUM: /usr/bin/google-chrome
