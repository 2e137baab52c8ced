// /pstack status: what is on in this session.
import { join } from "node:path";
import { ROOT, textOf, traitsOf } from "./host.js";
import { loopOf } from "./loop.js";
import { modeOf } from "./modes.js";
import { isPlanning } from "./plan.js";
import { currentRoles, modelsFile, roleLines } from "./roles.js";
import { describe } from "./schedule.js";
import { isOpen, todosOf } from "./todos.js";

/**
 * @param {import("./host.js").Pi} pi
 * @param {import("./host.js").Context} ctx
 */
export function status(pi, ctx) {
  const { version, pstackSource: source } = JSON.parse(textOf(join(ROOT, "package.json")));
  const plugins = Object.entries(source.versions).map((plugin) => plugin.join(" "));
  const [mode, loop, todos, percent] = [modeOf(ctx), loopOf(ctx), todosOf(ctx), ctx.getContextUsage()?.percent];
  const chosen = [...currentRoles()].filter(([, models]) => models.some((model) => model !== "inherit"));
  const pin = `${plugins.join(" and ")} at ${source.revision.slice(0, 7)}`;
  const others = chosen.length > 0 ? `, but for these in ${modelsFile()}` : ". /pstack setup chooses others.";
  return [
    `pi-pstack ${version} is ${traitsOf(pi).off ? "off" : "on"}: ${pin}`,
    `Mode: ${mode ?? "none"}`,
    `Plan mode: ${isPlanning(ctx) ? "on" : "off"}`,
    `Loop: ${loop ? describe(loop) : "none"}`,
    `Todos: ${todos.filter(isOpen).length} open of ${todos.length}`,
    `Context: ${typeof percent === "number" ? `${Math.round(percent)}% used` : "not known yet"}`,
    `Roles: the chat's model${others}`,
    ...roleLines(new Map(chosen)).map((line) => `  ${line}`),
  ].join("\n");
}
