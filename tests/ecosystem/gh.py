"""A stand-in for `gh`, with the pull requests, issues and releases of one repository in the JSON file GH_STATE."""

import json
import os
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

kind, verb, *words = sys.argv[1:]
stored = Path(os.environ["GH_STATE"])
state = json.loads(stored.read_text()) if stored.exists() else {"pr": [], "issue": [], "release": []}
items, options = state.get(kind, []), dict(pairwise(words))
with open(f"{os.environ['RUNNER_TEMP']}/gh", "a") as log:
    print(kind, verb, file=log)
if os.environ.get("GH_REFUSES") == f"{kind} {verb}":
    sys.exit("Refused.")

# An open pull request follows its branch.
for pull in [it for it in state["pr"] if it["state"] == "OPEN" and not it["isCrossRepository"]]:
    pull["headRefOid"] = subprocess.check_output(["git", "ls-remote", "origin", pull["head"]], text=True)[:40]
written = {"title": options["--title"]} if "--title" in options else {}
written |= {"body": Path(options["--body-file"]).read_text()} if "--body-file" in options else {}
if kind in ("auth", "release"):
    items += words[:1] * (verb == "create")
elif verb == "create":
    new = {"number": len(items) + 1, "state": "OPEN", "head": options.get("--head"), "isCrossRepository": False}
    items.append(new | written)
elif verb == "list":
    wanted = [it for it in reversed(items) if options.get("--state") == "all" or it["state"] == "OPEN"]
    fields = options["--json"].split(",")
    listed = [{key: it.get(key) for key in fields} for it in wanted if it["head"] == options.get("--head")]
    subprocess.run(["jq", "-r", options["--jq"]], input=json.dumps(listed), text=True, check=True)
else:
    items[int(words[0]) - 1] |= {"state": "CLOSED"} if verb == "close" else written
stored.write_text(json.dumps(state))
sys.exit(kind == "release" and words[0] not in items)
