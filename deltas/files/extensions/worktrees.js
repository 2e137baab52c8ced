// `worktree: true` with a worktree and a branch that last. pi-subagents would delete both and leave a patch; it also
// refuses a commit id as the base, and a checkout with any change.
import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { callIn, launchesOf, optionOf } from "./calls.js";
import { withNote } from "./host.js";

/** @import { Launch } from "./calls.js" */
/** @import { Pi } from "./host.js" */
/** @typedef {{top: string, path: string, branch: string, commit: string, dirty: boolean}} Worktree */

const KEEP_IT = "If you change files, commit them and name the branch in your report.";

/**
 * @param {Pi} pi
 * @param {string} cwd
 * @param {string[]} args
 */
async function git(pi, cwd, ...args) {
  const { code, stdout, stderr } = await pi.exec("git", ["-C", cwd, ...args]);
  if (code !== 0) throw new Error(stderr.trim() || `git ${args[0]} failed`);
  return stdout.replace(/\n$/, "");
}

/**
 * The folder for a checkout's worktrees. pi-subagents looks for a project's agents from the child's folder upwards, so
 * links there supply the agents that git ignores.
 * @param {string} top
 */
function folderFor(top) {
  const folder = join(getAgentDir(), "pstack-worktrees", createHash("sha256").update(top).digest("hex").slice(0, 8));
  mkdirSync(folder, { recursive: true });
  for (const name of [CONFIG_DIR_NAME, ".agents"]) {
    const [target, link] = [join(top, name), join(folder, name)];
    if (existsSync(target) && !existsSync(link)) symlinkSync(target, link, "junction");
  }
  return folder;
}

/**
 * Makes a worktree and points the launch at it.
 * @param {Pi} pi
 * @param {Launch} launch
 * @param {string} cwd
 * @param {string} base
 * @returns {Promise<Worktree>}
 */
export async function isolate(pi, launch, cwd, base) {
  const top = await git(pi, cwd, "rev-parse", "--show-toplevel");
  const commit = await git(pi, cwd, "rev-parse", "--verify", "--end-of-options", `${base}^{commit}`);
  const id = randomBytes(4).toString("hex");
  const [path, branch] = [join(folderFor(top), `${basename(top)}-${id}`), `pstack/${id}`];
  const dirty = Boolean(await git(pi, top, "status", "--porcelain"));
  await git(pi, top, "worktree", "add", "-b", branch, path, commit);
  launch.cwd = join(path, await git(pi, cwd, "rev-parse", "--show-prefix"));
  mkdirSync(launch.cwd, { recursive: true });
  const note = `You are in a git worktree of your own, on the branch ${branch}. ${KEEP_IT}`;
  launch.task = [launch.task, note].filter(Boolean).join("\n\n");
  return { top, path, branch, commit, dirty };
}

/**
 * For a worktree in which no child ever ran.
 * @param {Pi} pi
 * @param {Worktree[]} unused
 */
export async function discard(pi, unused) {
  for (const { top, path, branch } of unused) {
    await git(pi, top, "worktree", "remove", path);
    await git(pi, top, "branch", "-D", branch);
  }
}

/** @param {Worktree} worktree */
export const describe = ({ path, branch, commit, dirty }) =>
  `Worktree: ${path}\nBranch: ${branch}, from ${commit}${dirty ? ", without your uncommitted changes" : ""}. ` +
  "Both stay when the child ends. Merge or cherry-pick its commits, then run `git worktree remove`.";

/** @param {Pi} pi */
export function worktrees(pi) {
  /** @type {Map<string, Worktree[]>} */
  const byCall = new Map();

  pi.on("tool_call", async (event, ctx) => {
    const call = callIn(event) ?? {};
    const children = launchesOf(call);
    if (children.length === 0 || optionOf(call, "machine")) return undefined;
    const base = optionOf(call, "baseRef");
    const isolation = optionOf(call, "isolation");
    if (!(optionOf(call, "worktree") ?? (isolation ? isolation === "worktree" : base))) return undefined;
    const made = [];
    try {
      for (const launch of children) {
        const cwd = resolve(ctx.cwd, call.cwd ?? "", launch === call ? "" : (launch.cwd ?? ""));
        made.push(await isolate(pi, launch, cwd, String(base ?? "HEAD")));
      }
    } catch (error) {
      await discard(pi, made);
      return {
        block: true,
        reason: `Nothing was launched: no worktree could be made from ${base ?? "HEAD"}. ${error}`,
      };
    }
    byCall.set(event.toolCallId, made);
    for (const name of ["worktree", "isolation", "baseRef"]) {
      delete call[name];
      delete call.options?.[name];
    }
    call.worktree = false;
    return undefined;
  });

  pi.on("tool_result", async (event) => {
    const made = byCall.get(event.toolCallId);
    if (!made) return undefined;
    byCall.delete(event.toolCallId);
    const { runId, asyncId } = Object(event.details);
    if (!event.isError || runId || asyncId) return withNote(event, made.map(describe).join("\n"));
    await discard(pi, made);
    return undefined;
  });
}
