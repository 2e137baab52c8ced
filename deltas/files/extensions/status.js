// /pstack status: what is on in this session.
import { join } from "node:path";
import { BUDGET, budgetMistakes, describeBudget, splitLevel } from "./budget.js";
import { nameOf, ROOT, textOf, traitsOf } from "./host.js";
import { modeOf } from "./modes.js";
import { isPlanning } from "./plan.js";
import { planFileOf } from "./plan-file.js";
import { promptCost } from "./prompt-cost.js";
import { budgetOf, currentRoles, defaultRoles, roleFiles, roleLines } from "./roles.js";
import { isOpen, todosOf } from "./todos.js";

/** @import { Context, Pi } from "./host.js" */

/**
 * Reviewers on one model share its blind spots, whatever their thinking levels.
 * @param {Context} ctx
 * @param {import("./roles.js").Roles} roles
 */
function panelWarning(ctx, roles) {
  const models = (/** @type {string} */ role) =>
    roles.get(role)?.map((model) => splitLevel(model).name.replace(/^inherit$/, ctx.model ? nameOf(ctx.model) : ""));
  const alike = [...defaultRoles()].filter(([role, { length }]) => length > 1 && new Set(models(role)).size === 1);
  const advice = "A panel finds more with several models, which /pstack setup can choose.";
  return alike.length > 0
    ? [`Panels that are all one model: ${alike.map(([role]) => role).join("; ")}. ${advice}`]
    : [];
}

/**
 * @param {Pi} pi
 * @param {import("@earendil-works/pi-coding-agent").ExtensionCommandContext} ctx
 * @param {string[]} loops
 */
export function status(pi, ctx, loops) {
  const { version, pstackSource: source } = JSON.parse(textOf(join(ROOT, "package.json")));
  const plugins = Object.entries(source.versions).map((plugin) => plugin.join(" "));
  const [mode, todos, percent] = [modeOf(ctx), todosOf(ctx), ctx.getContextUsage()?.percent];
  const [roles, budget, plan] = [currentRoles(pi, ctx), budgetOf(pi, ctx), planFileOf(ctx)];
  const chosen = [...roles].filter(([role, models]) => role !== BUDGET && models.some((model) => model !== "inherit"));
  const pin = `${plugins.join(" and ")} at ${source.revision.slice(0, 7)}`;
  const files = roleFiles(pi, ctx).filter(textOf).join(" and ");
  return [
    `pi-pstack ${version} is ${traitsOf(pi).off ? "off" : "on"}: ${pin}`,
    `Mode: ${mode ?? "none"}`,
    `Plan mode: ${isPlanning(ctx) ? "on" : "off"}${plan ? `. The last plan is ${plan}` : ""}`,
    ...(loops.length > 0 ? loops : ["none"]).map((loop) => `Loop: ${loop}`),
    `Todos: ${todos.filter(isOpen).length} open of ${todos.length}`,
    `Context: ${typeof percent === "number" ? `${Math.round(percent)}% used` : "not known yet"}`,
    `Prompt cost: ${promptCost(pi, ctx)}`,
    `Reasoning budget: ${budgetMistakes([budget])[0] ?? describeBudget(budget)}`,
    `Roles: the chat's model${chosen.length > 0 ? `, but for these in ${files}` : ". /pstack setup chooses others."}`,
    ...roleLines(new Map(chosen)).map((line) => `  ${line}`),
    ...panelWarning(ctx, roles),
  ].join("\n");
}
