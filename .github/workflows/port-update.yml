# Each day: follow upstream with a pull request, or post what the merge leaves open as an issue.
name: port update
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions: {}
concurrency: port-update
jobs:
  update:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install pstack-sync
        env:
          PACKAGE: ${{ vars.PSTACK_SYNC_PACKAGE || '.' }}
        run: pip install "${PACKAGE:?Set the repository variable PSTACK_SYNC_PACKAGE to what pip should install}"
      - name: Update
        id: update
        run: |
          pstack-sync sync-upstream --locked
          status=0
          pstack-sync update --merge --dry-run --format json > "$RUNNER_TEMP/update.json" || status=$?
          test "$status" -le 1
          if [ "$(jq .same_content "$RUNNER_TEMP/update.json")" = true ]; then exit 0; fi
          rev=$(jq -r .to "$RUNNER_TEMP/update.json")
          status=0
          pstack-sync update "$rev" --merge --format md > "$RUNNER_TEMP/body.md" || status=$?
          test "$status" -le 1
          printf 'status=%s\nrev=%s\n' "$status" "$rev" >> "$GITHUB_OUTPUT"
      - name: Open a pull request
        if: steps.update.outputs.status == '0'
        env:
          GH_TOKEN: ${{ github.token }}
          REV: ${{ steps.update.outputs.rev }}
        # A branch for each commit, so that nothing a maintainer pushed to an earlier one is overwritten.
        run: |
          branch="port-update-${REV:0:7}"
          if git ls-remote --exit-code --heads origin "$branch"; then exit 0; fi
          git switch --create "$branch"
          git add --all
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --message "Update upstream to ${REV:0:7}"
          git push origin "$branch"
          gh pr create --head "$branch" --title "Update upstream to ${REV:0:7}" --body-file "$RUNNER_TEMP/body.md"
      - name: Post the questions
        if: steps.update.outputs.status == '1'
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: The upstream update has open questions
        run: |
          number=$(gh issue list --app github-actions --json number,title --jq 'map(select(.title == env.TITLE))[0].number // empty')
          if [ -n "$number" ]; then
            gh issue edit "$number" --body-file "$RUNNER_TEMP/body.md"
          else
            gh issue create --title "$TITLE" --body-file "$RUNNER_TEMP/body.md"
          fi
