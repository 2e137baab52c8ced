// /pstack on and off. The choice is a file, in the project or in Pi's agent folder, so later sessions keep it.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { declare, isOurs, offerTools, SWITCHED, tell, traitsOf } from "./host.js";
import { fileFor, scopeIn } from "./scope.js";

/** @import { Context, Pi } from "./host.js" */
/** @import { Scope } from "./scope.js" */

// These keep state in step, and add nothing to a request.
const ALWAYS = ["session_start", "session_tree", "session_shutdown", "agent_start", "agent_settled"];

/** @param {Pi} pi */
export function powerSwitch(pi) {
  let off = false;
  /** @type {string[]} */
  let withheld = [];
  /** @type {(ctx: Context, scope: Scope) => string} */
  const offFile = (ctx, scope) => fileFor(pi, ctx, scope, "pstack-off");
  /** @param {Context} ctx */
  const read = (ctx) => {
    // A child was asked for by name, so it is always on.
    off = [offFile(ctx, "project"), offFile(ctx, "user")].some(existsSync) && !traitsOf(pi).child;
  };
  const apply = () => {
    const ours = pi.getAllTools().filter((tool) => isOurs(tool.sourceInfo.path) && tool.name !== "pstack_plan");
    if (off) withheld = [...withheld, ...pi.getActiveTools().filter((name) => ours.some((tool) => tool.name === name))];
    if (withheld.length > 0) offerTools(pi, withheld, !off);
    if (!off) withheld = [];
  };
  declare(pi, () => ({ off }));
  pi.on("session_start", (_event, ctx) => read(ctx));
  pi.on("before_agent_start", ({ systemPromptOptions: options }) => {
    if (off) options.skills = options.skills.filter((skill) => !isOurs(skill.filePath));
  });

  /** @type {(event: string, handler: (...args: unknown[]) => unknown) => () => void} */
  const on = (event, handler) =>
    Object(pi).on(event, (/** @type {unknown[]} */ ...args) =>
      off && !ALWAYS.includes(event) ? undefined : handler(...args),
    );

  return {
    /** Pi, with handlers that do nothing while the package is off. */
    whileOn: /** @type {Pi} */ ({ ...pi, on }),
    /** To be called once the tools are registered. */
    apply,
    /** @type {(ctx: Context, wanted: boolean, args: string) => void} */
    turn(ctx, wanted, args) {
      const { scope, rest } = scopeIn(pi, args);
      if (rest) throw new Error(`Nothing was changed. "${rest}" should be --project or --user.`);
      const file = offFile(ctx, scope);
      if (wanted) {
        for (const path of [file, offFile(ctx, "project")]) rmSync(path, { force: true });
      } else {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, "/pstack on deletes this file.\n");
      }
      read(ctx);
      apply();
      pi.events.emit(SWITCHED, ctx);
      if (wanted)
        return tell(ctx, off ? "pstack is still off in every project. Run /pstack on --user." : "pstack is on.");
      tell(
        ctx,
        `pstack is off in ${scope === "project" ? "this" : "every"} project until /pstack on, which deletes ${file}.`,
      );
    },
  };
}
