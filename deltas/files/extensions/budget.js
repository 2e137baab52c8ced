// The reasoning budget: the highest thinking level at which one of the package's agents is launched.

/** @import { Pi } from "./host.js" */

/** The line of the roles' file that holds the budget. */
export const BUDGET = "budget";
/** @type {Record<string, string>} */
export const CEILINGS = { small: "medium", medium: "high", large: "xhigh", unlimited: "max" };
const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** @type {(level: string, ceiling?: string) => string} */
export const atMost = (level, ceiling = "max") => (LEVELS.indexOf(level) > LEVELS.indexOf(ceiling) ? ceiling : level);

/** @param {string} name */
export const describeBudget = (name) =>
  `${name} (${name === "unlimited" ? "each role's own level" : `the package's agents think at ${CEILINGS[name]} or below`})`;

/** @param {string[]} values */
export const budgetMistakes = (values) =>
  Object.hasOwn(CEILINGS, values.join())
    ? []
    : [`"${values.join(", ")}" is no budget. Use one of: ${Object.keys(CEILINGS).join(", ")}.`];

/**
 * A model's name and its level. An id may itself hold a colon.
 * @param {string} model
 */
export function splitLevel(model) {
  const [, name = model, level] = model.match(new RegExp(`^(.*):(${LEVELS.join("|")})$`)) ?? [];
  return { name, level: /** @type {string | undefined} */ (level) };
}

/**
 * @param {Pi} pi
 * @param {string} model
 * @param {string} budget
 * @param {string} [agentLevel] What the user set for the agent, which holds where the model names no level.
 */
export function withinBudget(pi, model, budget, agentLevel) {
  const { subagents, defaultThinkingLevel = "medium" } = Object(pi.getSettings());
  const unnamed = atMost(agentLevel ?? subagents?.defaultThinking ?? defaultThinkingLevel, subagents?.maxThinking);
  const { name, level = unnamed } = splitLevel(model);
  return `${name}:${atMost(level, CEILINGS[budget])}`;
}
