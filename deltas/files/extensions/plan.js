// Plan mode: nothing is written, here or by a child, until the user approves.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Type } from "typebox";
import { callIn, isReadOnly, launchesOf } from "./calls.js";
import {
  addSection,
  addTool,
  declare,
  lastSaved,
  offerTools,
  onBranch,
  ROOT,
  result,
  tell,
  toolNamed,
  traitsOf,
} from "./host.js";
import { guard } from "./plan-guard.js";
import { isRunning, launchedRuns } from "./reports.js";
import { submit } from "./runs.js";
import { NO_SANDBOX, sandbox, shellNotice } from "./sandbox.js";

/** @import { Command, Context, Pi } from "./host.js" */

const ENTRY = "pstack-plan";
const TOOL = "pstack_plan";
const APPROVED =
  "The user approved the plan, and plan mode is off. Carry it out. Children started while planning stay read-only.";

/** @param {Context} ctx */
export const isPlanning = (ctx) => lastSaved(ctx.sessionManager.getBranch(), ENTRY)?.on === true;

/**
 * Has pi-subagents load the guard into every descendant, whatever its agent. A package cannot import it by name.
 * @param {Pi} pi
 * @param {Context} ctx
 * @returns {Promise<{dispose(): void}>}
 */
async function guardChildren(pi, ctx) {
  const from = String(toolNamed(pi, "subagent")?.sourceInfo.path);
  const module = createRequire(from).resolve("pi-subagents/required-child-extensions");
  return (await import(pathToFileURL(module).href)).registerRequiredChildExtensions({
    sessionId: ctx.sessionManager.getSessionId(),
    extensions: [{ id: ENTRY, path: join(ROOT, "extensions", "plan-guard.js") }],
    requireForAllRunners: true,
  });
}

/**
 * @param {Pi} pi
 * @returns {Command}
 */
export function plan(pi) {
  let on = false;
  /** @type {{dispose(): void} | undefined} */
  let children;
  /** @type {unknown} */
  let failure;
  const release = () => {
    children?.dispose();
    children = undefined;
  };
  /** @param {Context} ctx */
  const restore = async (ctx) => {
    // A child that forks its parent's session inherits the entry, and is guarded from outside.
    on = isPlanning(ctx) && !traitsOf(pi).child;
    offerTools(pi, [TOOL], on);
    ctx.ui.setStatus(ENTRY, on ? "plan mode" : undefined);
    if (!on) return release();
    try {
      children ??= await guardChildren(pi, ctx);
    } catch (error) {
      failure = error;
    }
  };
  /** @type {(ctx: Context, on: boolean) => Promise<void>} */
  const turn = (ctx, on) => {
    pi.appendEntry(ENTRY, { on });
    return restore(ctx);
  };

  addTool(pi, {
    name: TOOL,
    label: "Plan",
    description: "Ask the user to approve the plan that you have written in your reply. Approval ends plan mode.",
    parameters: Type.Object({ summary: Type.String({ description: "The plan in a few lines" }) }),
    executionMode: "sequential",
    async execute(_id, { summary }, signal, _onUpdate, ctx) {
      if (!(await ctx.ui.confirm("Approve this plan?", summary, { signal }))) {
        return result("The plan is not approved. End your turn: the user can ask for changes, or type /plan approve.");
      }
      await turn(ctx, false);
      return result(APPROVED);
    },
  });
  declare(pi, () => ({ readOnly: on }));
  onBranch(pi, restore);
  pi.on("session_shutdown", release);

  addSection(pi, "pstack_plan", () =>
    on ? `Plan mode is on. Investigate, change nothing, write the plan, then call ${TOOL}. ${shellNotice()}` : "",
  );

  pi.on("tool_call", async (event, ctx) => {
    if (!on) return undefined;
    if (!children && !launchesOf(callIn(event) ?? {}).every(isReadOnly)) {
      return { block: true, reason: `Plan mode cannot guard this child (${failure}). Use pstack-reader.` };
    }
    return guard(pi, event, ctx);
  });

  return async (args, ctx) => {
    if (args === "off" || args === "approve") {
      if (!on) return tell(ctx, "Plan mode is not on.");
      await turn(ctx, false);
      return args === "off" ? tell(ctx, "Plan mode is off.") : submit(pi, ctx, APPROVED);
    }
    await turn(ctx, true);
    tell(ctx, "Plan mode is on until you approve a plan, or type /plan off.");
    if (!sandbox()) tell(ctx, NO_SANDBOX, "warning");
    if (launchedRuns(ctx).some(isRunning)) tell(ctx, "Subagents that are already running can still write.", "warning");
    if (args) await submit(pi, ctx, args);
  };
}
