#!/usr/bin/env bash
# Commits the built package to the branch pi-package, with its manifest at the root, and writes that commit as a tarball.
# Usage, in the repository: pack.sh PACKAGE_FOLDER TARBALL MESSAGE. It pushes nothing, and leaves the checkout as it is.
set -euo pipefail
package=$1 tarball=$2 message=$3
[ -f "$package/package.json" ] || { echo "$package has no package.json. Run sync-upstream first." >&2; exit 2; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export GIT_INDEX_FILE="$scratch/index"
repository=$(git rev-parse --absolute-git-dir)
git -C "$package" --git-dir="$repository" --work-tree=. -c core.autocrlf=false add --force . ':(exclude,glob)**/node_modules/**'
tree=$(git write-tree)

# Each release follows the last, so that a push needs no force.
last=$(git rev-parse --quiet --verify refs/heads/pi-package) || true
if [ -z "$last" ] || [ "$(git rev-parse "$last^{tree}")" != "$tree" ]; then
  commit=$(git commit-tree ${last:+-p "$last"} -m "$message" "$tree")
  git update-ref refs/heads/pi-package "$commit"
fi
git -c core.autocrlf=false archive --format=tar.gz --prefix=package/ --output="$tarball" refs/heads/pi-package
