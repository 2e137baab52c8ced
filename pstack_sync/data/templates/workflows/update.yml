# Each day, for upstream and for each other source: one pull request, or one issue with what the merge leaves open.
name: port update
on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:
permissions: {}
concurrency: port-update
jobs:
  update:
    needs: sources
    strategy:
      fail-fast: false
      matrix:
        source: ${{ fromJSON(needs.sources.outputs.names) }}
    env:
      SOURCE: ${{ matrix.source }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      issues: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install pstack-sync
        env:
          PACKAGE: ${{ vars.PSTACK_SYNC_PACKAGE || 'SOURCE_OF_THE_PACKAGE' }}
        run: pip install "$PACKAGE"
      - name: Update
        id: update
        run: |
          pstack-sync sync-upstream --locked
          update=(pstack-sync update ${SOURCE:+--source "$SOURCE"})
          status=0
          "${update[@]}" --merge --dry-run --format json > "$RUNNER_TEMP/update.json" || status=$?
          test "$status" -le 1
          if [ "$(jq .same_content "$RUNNER_TEMP/update.json")" = true ]; then
            echo status=current >> "$GITHUB_OUTPUT"
            exit 0
          fi
          rev=$(jq -r .to "$RUNNER_TEMP/update.json")
          # A port with no host has no check of its package.
          check=(true)
          check=(pstack-sync doctor)
          complaints() { { "${check[@]}" --format json || true; } | jq -c '(.findings[] | [.code, .path, .message]), .error // empty' | sort -u; }
          complaints > "$RUNNER_TEMP/complaints"
          status=0
          "${update[@]}" "$rev" --merge --format md > "$RUNNER_TEMP/body.md" || status=$?
          test "$status" -le 1
          # An update after which the host would not load a part of the package is a question, and no pull request.
          if [ "$status" = 0 ] && [ -n "$(complaints | comm -13 "$RUNNER_TEMP/complaints" -)" ]; then
            status=1
            {
              printf '# Update to %s\n\nThe merge is clean, but the package has new faults after it.\n\n' "${rev:0:7}"
              { echo "${update[*]} $rev --merge && ${check[*]}"; "${check[@]}" 2>&1 || true; } | sed -n '1,100s/^/    /p' | cut -c 1-500
            } > "$RUNNER_TEMP/body.md"
          fi
          printf 'status=%s\nrev=%s\n' "$status" "$rev" >> "$GITHUB_OUTPUT"
      - name: Open the pull request, or bring it up to date
        if: steps.update.outputs.status == '0'
        env:
          GH_TOKEN: ${{ github.token }}
          REV: ${{ steps.update.outputs.rev }}
        run: |
          branch="port-update${SOURCE:+-$SOURCE}" title="Update ${SOURCE:-the port} to ${REV:0:7}" bot='github-actions[bot]@users.noreply.github.com'
          git switch --force-create "$branch"
          git add --all
          git -c user.name='github-actions[bot]' -c user.email="$bot" commit --message "$title"
          pulls=$(gh pr list --head "$branch" --state all --json number,state,headRefOid,isCrossRepository --jq 'map(select(.isCrossRepository | not))')
          number=$(jq -r 'map(select(.state == "OPEN"))[0].number // empty' <<< "$pulls")
          old=$(git ls-remote origin "refs/heads/$branch" | cut -f 1)
          same=
          if [ -n "$old" ]; then
            git fetch origin "refs/heads/$branch"
            if git diff --quiet "$old" HEAD; then same=yes; fi
            # A pull request that is closed keeps its commits, so the branch is free again.
            closed=$(jq -r --arg old "$old" 'map(select(.state != "OPEN" and .headRefOid == $old))[0].number // empty' <<< "$pulls")
            if [ -z "$number" ] && [ -n "$closed" ]; then
              if [ -n "$same" ]; then echo "::notice::Pull request $closed had this very update, and was closed."; exit 0; fi
            elif [ -z "$same" ] && [ "$(git log -1 --format=%ce "$old")" != "$bot" ]; then
              echo "::warning::Someone has pushed to $branch, so it stays as it is. Merge or close its pull request."
              exit 0
            fi
          fi
          if [ -z "$same" ]; then git push --force-with-lease="$branch:$old" origin "$branch"; fi
          if [ -n "$number" ]; then
            gh pr edit "$number" --title "$title" --body-file "$RUNNER_TEMP/body.md"
          else
            gh pr create --head "$branch" --title "$title" --body-file "$RUNNER_TEMP/body.md"
          fi
      - name: Close a pull request that the port no longer needs
        if: steps.update.outputs.status == 'current'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          number=$(gh pr list --head "port-update${SOURCE:+-$SOURCE}" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then gh pr close "$number" --comment "The port is in step with ${SOURCE:-upstream}."; fi
      - name: Post the questions, or close their issue
        env:
          GH_TOKEN: ${{ github.token }}
          STATUS: ${{ steps.update.outputs.status }}
        run: |
          export TITLE="The ${SOURCE:-upstream} update has open questions"
          # A repository may have switched its issues off, which matters only when there are questions.
          number=$(gh issue list --app github-actions --limit 500 --json number,title --jq 'map(select(.title == env.TITLE))[0].number // empty') || test "$STATUS" != 1
          if [ "$STATUS" != 1 ]; then
            if [ -n "$number" ]; then gh issue close "$number" --comment "No question is left."; fi
          elif [ -n "$number" ]; then
            gh issue edit "$number" --body-file "$RUNNER_TEMP/body.md"
          else
            gh issue create --title "$TITLE" --body-file "$RUNNER_TEMP/body.md"
          fi
  sources:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: read
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v7
      - name: List the sources, with no name for upstream or the base
        id: list
        run: echo "names=$(jq -c '[""] + (.sources // {} | keys)' baselines/lock.json)" >> "$GITHUB_OUTPUT"
