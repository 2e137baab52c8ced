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
          PACKAGE: ${{ vars.PSTACK_SYNC_PACKAGE || '.' }}
        run: pip install "$PACKAGE"
      - name: Update each source on a branch of its own
        run: |
          update() {
            pstack-sync sync-upstream --locked
            update=(pstack-sync update ${SOURCE:+--source "$SOURCE"})
            status=0
            "${update[@]}" --merge --dry-run --format json > "$RESULT/update.json" || status=$?
            test "$status" -le 1
            if [ "$(jq .same_content "$RESULT/update.json")" = true ]; then
              echo current > "$RESULT/outcome"
              return
            fi
            rev=$(jq -r .to "$RESULT/update.json")
            # A port with no host has no check of its package.
            check=(true)
            check=(pstack-sync doctor)
            complaints() { { "${check[@]}" --format json || true; } | jq -c '(.findings[] | [.code, .path, .message]), .error // empty' | sort -u; }
            complaints > "$RESULT/complaints"
            status=0
            "${update[@]}" "$rev" --merge --format md > "$RESULT/body.md" || status=$?
            test "$status" -le 1
            # An update after which the host would not load a part of the package is a question, and no pull request.
            if [ "$status" = 0 ] && [ -n "$(complaints | comm -13 "$RESULT/complaints" -)" ]; then
              status=1
              {
                printf '# Update to %s\n\nThe merge is clean, but the package has new faults after it.\n\n' "${rev:0:7}"
                { echo "${update[*]} $rev --merge && ${check[*]}"; "${check[@]}" 2>&1 || true; } | sed -n '1,100s/^/    /p' | cut -c 1-500
              } > "$RESULT/body.md"
            fi
            if [ "$status" = 1 ]; then
              echo questions > "$RESULT/outcome"
              return
            fi
            git switch --force-create "port-update${SOURCE:+-$SOURCE}"
            git add --all
            git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
              commit --message "Update ${SOURCE:-the port} to ${rev:0:7}"
            echo merged > "$RESULT/outcome"
          }
          export -f update
          start=$(git rev-parse HEAD)
          sources=$(jq -r '.sources // {} | keys[]' baselines/lock.json)
          # No name stands for upstream or the base. A source that fails has no outcome, which fails the next step.
          for SOURCE in "" $sources; do
            export SOURCE RESULT="$RUNNER_TEMP/updates/${SOURCE:-upstream}"
            mkdir -p "$RESULT"
            if [ -n "$SOURCE" ]; then
              git switch --quiet --force --detach "$start"
              git clean -ffdxq
            fi
            bash -ec update || echo "::error::The update of ${SOURCE:-upstream} could not run."
          done
      - name: Open, renew or close each source's pull request and issue
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          open_pull_request() {
            title=$(git log -1 --format=%s "refs/heads/$BRANCH") bot=$(git log -1 --format=%ce "refs/heads/$BRANCH")
            pulls=$(gh pr list --head "$BRANCH" --state all --json number,state,headRefOid,isCrossRepository --jq 'map(select(.isCrossRepository | not))')
            number=$(jq -r 'map(select(.state == "OPEN"))[0].number // empty' <<< "$pulls")
            old=$(git ls-remote origin "refs/heads/$BRANCH" | cut -f 1)
            same=
            if [ -n "$old" ]; then
              git fetch origin "refs/heads/$BRANCH"
              if git diff --quiet "$old" "refs/heads/$BRANCH"; then same=yes; fi
              # A pull request that is closed keeps its commits, so the branch is free again.
              closed=$(jq -r --arg old "$old" 'map(select(.state != "OPEN" and .headRefOid == $old))[0].number // empty' <<< "$pulls")
              if [ -z "$number" ] && [ -n "$closed" ]; then
                if [ -n "$same" ]; then echo "::notice::Pull request $closed had this very update, and was closed."; return; fi
              elif [ -z "$same" ] && [ "$(git log -1 --format=%ce "$old")" != "$bot" ]; then
                echo "::warning::Someone has pushed to $BRANCH, so it stays as it is. Merge or close its pull request."
                return
              fi
            fi
            if [ -z "$same" ]; then git push --force-with-lease="$BRANCH:$old" origin "$BRANCH"; fi
            if [ -n "$number" ]; then
              gh pr edit "$number" --title "$title" --body-file "$RESULT/body.md"
            else
              gh pr create --head "$BRANCH" --title "$title" --body-file "$RESULT/body.md"
            fi
          }
          publish() {
            outcome=$(cat "$RESULT/outcome")
            if [ "$outcome" = merged ]; then
              open_pull_request
            elif [ "$outcome" = current ]; then
              number=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // empty')
              if [ -n "$number" ]; then gh pr close "$number" --comment "The port is in step with $NAME."; fi
            fi
            export TITLE="The $NAME update has open questions"
            # A repository may have switched its issues off, which matters only when there are questions.
            number=$(gh issue list --app github-actions --limit 500 --json number,title --jq 'map(select(.title == env.TITLE))[0].number // empty') || test "$outcome" != questions
            if [ "$outcome" != questions ]; then
              if [ -n "$number" ]; then gh issue close "$number" --comment "No question is left."; fi
            elif [ -n "$number" ]; then
              gh issue edit "$number" --body-file "$RESULT/body.md"
            else
              gh issue create --title "$TITLE" --body-file "$RESULT/body.md"
            fi
          }
          export -f open_pull_request publish
          failed=
          for RESULT in "$RUNNER_TEMP"/updates/*; do
            export RESULT NAME=${RESULT##*/} BRANCH=port-update
            if [ "$NAME" != upstream ]; then BRANCH+="-$NAME"; fi
            if [ ! -e "$RESULT/outcome" ] || ! bash -ec publish; then failed+=" $NAME"; fi
          done
          if [ -n "$failed" ]; then echo "::error::These updates failed:$failed"; exit 1; fi
