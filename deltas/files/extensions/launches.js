// Makes a launch of this package's agents run as the skills say. What the call itself sets is left alone,
// but for a thinking level above the user's budget.
import { atMost, budgetMistakes, withinBudget } from "./budget.js";
import { callIn, launchesOf, optionOf, ourAgent } from "./calls.js";
import { nameOf } from "./host.js";
import { budgetOf } from "./roles.js";

/** @import { Launch } from "./calls.js" */
/** @import { Context, Pi } from "./host.js" */

export const DEFAULTS = {
  // With artifacts, a result is cut at 2,000 characters.
  artifacts: false,
  // Else a tool that is open for 240 s, as a watcher's is, wakes the parent with no result.
  control: { enabled: false },
};
// As long as the agents' own limit. A foreground workflow would end after 30 minutes.
const WORKFLOW_MS = 12 * 60 * 60 * 1000;

/**
 * Names the child's model and thinking level, within the budget.
 * `inherit` would lose the thinking level, and no model at all would give `subagents.defaultModel`.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {Launch} launch
 */
export function chooseModel(pi, ctx, launch) {
  const { agentOverrides, maxThinking } = Object(Object(pi.getSettings()).subagents);
  const agent = ourAgent(launch);
  const override = Object(agentOverrides?.[String(agent)]);
  const [inherits, asked] = String(launch.model ?? override.model ?? "inherit").match(/^inherit(?::(\w+))?$/) ?? [];
  if (ctx.model && inherits && (agent || asked)) {
    const level = asked ?? ("thinking" in override ? undefined : atMost(pi.getThinkingLevel(), maxThinking));
    launch.model = level ? `${nameOf(ctx.model)}:${level}` : nameOf(ctx.model);
  }
  const model = launch.model ?? override.model;
  if (!agent || !model) return;
  const budget = budgetOf(pi, ctx);
  if (budget === "unlimited") return;
  const [mistake] = budgetMistakes([budget]);
  if (mistake) throw new Error(`Nothing was launched. ${mistake} The user can correct that with /pstack setup.`);
  launch.model = withinBudget(pi, model, budget, override.thinking === false ? "off" : override.thinking);
}

/** @param {Pi} pi */
export function launches(pi) {
  let foregroundTaken = false;
  pi.on("turn_start", () => {
    foregroundTaken = false;
  });

  pi.on("tool_call", (event, ctx) => {
    const call = callIn(event) ?? {};
    const children = launchesOf(call);
    for (const launch of children) chooseModel(pi, ctx, launch);
    if (!children.some(ourAgent)) return;

    const limit = call.workflow && optionOf(call, "maxRuntimeMs") === undefined ? { timeoutMs: WORKFLOW_MS } : {};
    const unset = Object.entries({ ...DEFAULTS, ...limit }).filter(([name]) => optionOf(call, name) === undefined);
    call.options = { ...Object.fromEntries(unset), ...call.options };

    // pi-subagents runs one foreground call at a time, and refuses the others of the same message.
    if (call.async === false) {
      call.async = foregroundTaken;
      foregroundTaken = true;
    }
  });
}
