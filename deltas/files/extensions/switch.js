// /pstack on and off. The choice is a file in Pi's agent folder, so later sessions keep it.
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { declare, isOurs, offerTools, tell, traitsOf } from "./host.js";

/** @import { Context, Pi } from "./host.js" */

const offFile = () => join(getAgentDir(), "pstack-off");
// These keep state in step, and add nothing to a request.
const ALWAYS = ["session_start", "session_tree", "session_shutdown", "agent_start", "agent_settled"];

/** @param {Pi} pi */
export function powerSwitch(pi) {
  let off = false;
  /** @type {string[]} */
  let withheld = [];
  const apply = () => {
    const ours = pi.getAllTools().filter((tool) => isOurs(tool.sourceInfo.path) && tool.name !== "pstack_plan");
    if (off) withheld = [...withheld, ...pi.getActiveTools().filter((name) => ours.some((tool) => tool.name === name))];
    if (withheld.length > 0) offerTools(pi, withheld, !off);
    if (!off) withheld = [];
  };
  declare(pi, () => ({ off }));
  pi.on("session_start", () => {
    // A child was asked for by name, so it is always on.
    off = existsSync(offFile()) && !traitsOf(pi).child;
  });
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
    /** @type {(ctx: Context, wanted: boolean) => void} */
    turn(ctx, wanted) {
      if (wanted) rmSync(offFile(), { force: true });
      else writeFileSync(offFile(), "/pstack on deletes this file.\n");
      off = !wanted;
      apply();
      tell(ctx, wanted ? "pstack is on." : "pstack is off, here and in new sessions, until /pstack on.");
    },
  };
}
