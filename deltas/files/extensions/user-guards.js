// The entry that gives a child the user's guards. pi-subagents loads none of the user's extensions in a foreground
// child, and none of the project's in a child that works in another folder.
import { isAbsolute, sep } from "node:path";
import { CONFIG_DIR_NAME } from "@earendil-works/pi-coding-agent";
import { declare, isOurs, traitsOf } from "./host.js";
import { extensionsOf } from "./runner.js";
import { topSession } from "./top-session.js";

/** @import { Context, Pi } from "./host.js" */

/**
 * The extensions that check tool calls or their results, or that replace one of Pi's tools that can write.
 * @param {Context} ctx
 */
export const guardFiles = (ctx) =>
  extensionsOf(ctx)
    .filter(({ path, tools }) => isAbsolute(path) && !isOurs(path) && !tools.has("subagent"))
    .filter(
      ({ handlers, tools }) =>
        ["tool_call", "tool_result"].some((event) => handlers.has(event)) ||
        ["bash", "edit", "write"].some((name) => tools.has(name)),
    )
    .map(({ path }) => path);

/**
 * A worktree may have its own copy of a project's extension.
 * @param {string} path
 */
const withoutProject = (path) => path.split(`${sep}${CONFIG_DIR_NAME}${sep}`).at(-1);

/** @param {Pi} pi */
export default function userGuards(pi) {
  if (traitsOf(pi).guarded) return;
  declare(pi, () => ({ guarded: true }));
  /** @type {string | undefined} */
  let failure = "The user's guards have not loaded.";
  pi.on("tool_call", () => (failure ? { block: true, reason: failure } : undefined));

  // Only now can the child tell which guards it has already.
  pi.on("session_start", async (event, ctx) => {
    const loaded = extensionsOf(ctx).map(({ path }) => withoutProject(path));
    for (const path of topSession().guards ?? []) {
      if (loaded.includes(withoutProject(path))) continue;
      /** @type {Function[]} */
      const starters = [];
      /** @type {(name: string, handler: Function) => unknown} */
      const on = (name, handler) => (name === event.type ? starters.push(handler) : Object(pi).on(name, handler));
      try {
        await (await import(path)).default({ ...pi, on });
        for (const start of starters) await start(event, ctx);
      } catch (error) {
        failure = `No tool runs in this subagent, since the user's guard ${path} failed to load: ${error}`;
        return;
      }
    }
    failure = undefined;
  });
}
