// Plan mode: nothing is written, here or by a child, until the user approves.
import { Type } from "typebox";
import { childGuards } from "./child-guards.js";
import {
  addSection,
  addTool,
  declare,
  lastSaved,
  offerTools,
  onBranch,
  printable,
  result,
  tell,
  traitsOf,
} from "./host.js";
import { buildHere, buildInWorktree, currentPlan, savePlan } from "./plan-file.js";
import { planGuard } from "./plan-guard.js";
import { shellNotice } from "./read-only-shell.js";
import { isRunning, launchedRuns } from "./reports.js";
import { submit } from "./runs.js";
import { hasSandbox, NO_SANDBOX } from "./sandbox.js";

/** @import { Command, Context, Pi } from "./host.js" */

const ENTRY = "pstack-plan";
const TOOL = "pstack_plan";
const [HERE, IN_WORKTREE, GO_ON] = ["Build it here", "Build it in a worktree", "Go on planning"];
const COMMANDS = "/plan approve builds it here, and /plan worktree builds it in a worktree.";

/** @param {Context} ctx */
export const isPlanning = (ctx) => lastSaved(ctx.sessionManager.getBranch(), ENTRY)?.on === true;

/**
 * The entries since plan mode began.
 * @param {Context} ctx
 */
function planningEntries(ctx) {
  const branch = ctx.sessionManager.getBranch();
  const states = branch.map((entry) => lastSaved([entry], ENTRY)?.on);
  return branch.slice(states.indexOf(true, states.lastIndexOf(false) + 1));
}

/**
 * @param {Pi} pi
 * @param {(ctx: Context) => void} stopWatchers
 * @returns {Command}
 */
export function plan(pi, stopWatchers) {
  let on = false;
  declare(pi, () => ({ readOnly: on }));
  planGuard(pi, () => on);
  const guardChildren = childGuards(pi);

  /** @param {Context} ctx */
  const restore = (ctx) => {
    const wasOn = on;
    // A child that forks its parent's session inherits the entry, and is guarded from outside.
    on = isPlanning(ctx) && !traitsOf(pi).child;
    offerTools(pi, [TOOL], on);
    ctx.ui.setStatus(ENTRY, on ? "plan mode" : undefined);
    if (on && !wasOn) stopWatchers(ctx);
  };
  /** @type {(ctx: Context, on: boolean) => Promise<void>} */
  const turn = (ctx, on) => {
    pi.appendEntry(ENTRY, { on });
    restore(ctx);
    return guardChildren(ctx);
  };
  /**
   * Ends plan mode, unless the build cannot start. Returns the model's instructions.
   * @type {(ctx: Context, file: string | undefined, inWorktree: boolean) => Promise<string>}
   */
  const build = async (ctx, file, inWorktree) => {
    // The builder must start without plan mode's guard.
    on = false;
    await guardChildren(ctx);
    try {
      const instructions = inWorktree ? await buildInWorktree(pi, ctx, file) : buildHere(file);
      await turn(ctx, false);
      return instructions;
    } catch (error) {
      await turn(ctx, true);
      throw new Error(`The build did not start, and plan mode is still on. ${Object(error).message}`);
    }
  };

  addTool(pi, {
    name: TOOL,
    label: "Plan",
    description: "Save your plan as a file, and show it to the user, who builds it or has you go on planning.",
    parameters: Type.Object({ plan: Type.String({ description: "The whole plan in Markdown, fit for a newcomer" }) }),
    executionMode: "sequential",
    async execute(_id, { plan }, signal, _onUpdate, ctx) {
      const file = savePlan(pi, plan);
      tell(ctx, `${printable(plan)}\n\nThe plan is saved in ${file}, where you can edit it. ${COMMANDS}`);
      const choice = await ctx.ui.select("What next with this plan?", [HERE, IN_WORKTREE, GO_ON], { signal });
      if (choice === HERE || choice === IN_WORKTREE) return result(await build(ctx, file, choice === IN_WORKTREE));
      return result(`The plan is saved in ${file}, and not approved. End your turn, so the user can ask for changes.`);
    },
  });
  onBranch(pi, restore);
  pi.on("session_tree", (_event, ctx) => guardChildren(ctx));
  addSection(pi, "pstack_plan", () =>
    on ? `Plan mode is on. Investigate, change nothing, then give your plan to ${TOOL}. ${shellNotice()}` : "",
  );

  return async (typed, ctx) => {
    const args = typed.toLowerCase().replace(/^(?:stop|cancel|exit)$/, "off");
    if (args === "status") return tell(ctx, `Plan mode is ${on ? "on" : "off"}.`);
    if (["off", "approve", "worktree"].includes(args) && !on) return tell(ctx, "Plan mode is not on.");
    if (args === "approve" || args === "worktree") {
      return submit(pi, ctx, await build(ctx, currentPlan(pi, planningEntries(ctx)), args === "worktree"));
    }
    await turn(ctx, args !== "off");
    if (!on) return tell(ctx, "Plan mode is off.");
    tell(ctx, "Plan mode is on until you approve a plan, or type /plan off.");
    if (!hasSandbox()) tell(ctx, `${NO_SANDBOX}, so each shell command needs your permission.`, "warning");
    if (launchedRuns(ctx).some(isRunning)) tell(ctx, "Subagents that are already running can still write.", "warning");
    if (typed) await submit(pi, ctx, typed);
  };
}
