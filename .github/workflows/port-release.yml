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
          PACKAGE: ${{ vars.PSTACK_SYNC_PACKAGE || '.' }}
        run: pip install "$PACKAGE"
      - run: pstack-sync sync-upstream --locked --format github
      - name: Nothing that is committed needed the sync
        run: git add --intent-to-add . && git diff --exit-code --stat
      - run: pstack-sync verify-sync --format github
      - run: pstack-sync check-piisms --format github
      - run: pstack-sync doctor --format github
      - run: pstack-sync verify-guards --singly --format github
  # This repository's own addition to the gate: the two forms that `pi install` takes.
  publish:
    needs: gate
    if: github.ref_type == 'tag'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: publish
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install .
      - run: pstack-sync sync-upstream --locked --format github && pstack-sync verify-sync --format github
      - name: Publish the branch and attach the tarball
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.ref_name }}
        run: |
          gh auth setup-git
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          published=$(git ls-remote origin refs/heads/pi-package)
          if [ -n "$published" ]; then git fetch origin pi-package:pi-package; fi
          .github/pack.sh vendor/pi-pstack "$RUNNER_TEMP/pi-pstack.tgz" "Release $TAG"
          git push origin pi-package
          gh release view "$TAG" >/dev/null || gh release create "$TAG" --verify-tag --generate-notes
          gh release upload "$TAG" "$RUNNER_TEMP/pi-pstack.tgz" --clobber
