// Choosing the roles' models and the budget: with pickers, in a command's arguments, or by the model as it follows
// the setup skill.
import { Type } from "typebox";
import { BUDGET, CEILINGS, describeBudget } from "./budget.js";
import { addTool, result, tell, traitsOf } from "./host.js";
import { choicesOf, currentRoles, defaultRoles, parseRole, roleLines, saveRoles } from "./roles.js";
import { scopeIn } from "./scope.js";

/** @import { Command, Context, Pi } from "./host.js" */
/** @import { Roles } from "./roles.js" */

const SAVE = "Save and close";
const EVERY_ROLE = "Every role that has one model…";
const COMPLETE = "That is the whole panel";
const SEARCH = "Search…";
const ROWS_SHOWN = 10;
const NO_LEVEL = "Its default level";

const BUDGETS = Object.keys(CEILINGS).map(describeBudget);

/** @type {(pi: Pi, ctx: Context) => string} */
const overview = (pi, ctx) =>
  [
    "Roles:",
    ...roleLines(currentRoles(pi, ctx)),
    `\nReasoning budgets: ${BUDGETS.join(", ")}`,
    "\nModels, each with the levels that may follow it after a colon:",
    ...[...choicesOf(ctx)].map(([name, levels]) => `${name} (${levels.join(", ")})`),
  ].join("\n");

/**
 * @param {string[]} lines
 * @returns {Roles}
 */
const parseChanges = (lines) =>
  new Map(
    lines.map((line) => {
      const role = parseRole(line);
      if (!role) throw new Error(`Nothing was saved. "${line.trim()}" should have the form ROLE: MODEL.`);
      return role;
    }),
  );

/**
 * Pi's picker has no search, and one provider can have hundreds of models.
 * @param {Context} ctx
 * @param {string} title
 * @param {string[]} rows
 */
async function pickFrom(ctx, title, rows) {
  let typed = "";
  for (;;) {
    const found = rows.filter((row) => row.toLowerCase().includes(typed.trim().toLowerCase()));
    const row = await ctx.ui.select(title, rows.length > ROWS_SHOWN ? [SEARCH, ...found] : found);
    if (row !== SEARCH) return row;
    typed = (await ctx.ui.input("Part of the model's name")) ?? "";
  }
}

/**
 * One model, or as many as the user wants on a panel. Undefined if they dismiss a picker.
 * @param {Context} ctx
 * @param {string} role
 */
async function pickModels(ctx, role) {
  const [choices, isPanel] = [choicesOf(ctx), Number(defaultRoles().get(role)?.length) > 1];
  const picked = [];
  do {
    const title = isPanel ? `${role}: model ${picked.length + 1}` : role;
    const name = await pickFrom(ctx, title, [...(picked.length > 0 ? [COMPLETE] : []), ...choices.keys()]);
    if (name === COMPLETE) break;
    const levels = name ? choices.get(name) : undefined;
    if (!levels) return undefined;
    const level =
      levels.length > 1 ? await ctx.ui.select(`Thinking level of ${name}`, [NO_LEVEL, ...levels]) : NO_LEVEL;
    if (!level) return undefined;
    picked.push(level === NO_LEVEL ? String(name) : `${name}:${level}`);
  } while (isPanel);
  return picked;
}

/** @param {Context} ctx */
const pickBudget = async (ctx) => (await ctx.ui.select("Reasoning budget", BUDGETS))?.split(" ", 1);

/**
 * The changes that the user chose to save.
 * @param {Pi} pi
 * @param {Context} ctx
 * @returns {Promise<Roles>}
 */
async function wizard(pi, ctx) {
  const changes = new Map();
  const single = [...defaultRoles()].filter(([, models]) => models.length === 1).map(([role]) => role);
  for (;;) {
    const rows = roleLines(new Map([[BUDGET, []], ...currentRoles(pi, ctx), ...changes]));
    const row = await ctx.ui.select("Choose the reasoning budget, or a role to change", [SAVE, EVERY_ROLE, ...rows]);
    if (!row || row === SAVE) return row ? changes : new Map();
    const role = parseRole(row)?.[0] ?? EVERY_ROLE;
    const models = await (role === BUDGET ? pickBudget(ctx) : pickModels(ctx, role));
    if (models) for (const each of row === EVERY_ROLE ? single : [role]) changes.set(each, models);
  }
}

/**
 * @param {Pi} pi
 * @returns {Command}
 */
export function setup(pi) {
  addTool(
    pi,
    {
      name: "pstack_setup",
      label: "Model roles",
      description: "For setup-pstack. Lists the roles and the user's models, or checks `lines` and saves them.",
      parameters: Type.Object({
        lines: Type.Optional(Type.Array(Type.String({ description: "role: model[:level], …" }))),
        scope: Type.Optional(Type.Enum(["project", "user"], { type: "string" })),
      }),
      async execute(_id, { lines = [], scope = scopeIn(pi, "").scope }, _signal, _onUpdate, ctx) {
        return result(lines.length > 0 ? saveRoles(pi, ctx, scope, parseChanges(lines)) : overview(pi, ctx));
      },
    },
    () => !traitsOf(pi).child,
  );

  return async (typed, ctx) => {
    const { scope, rest: args } = scopeIn(pi, typed);
    if (!args && !ctx.hasUI) {
      return tell(
        ctx,
        `${overview(pi, ctx)}\n\nTo change some: /pstack setup ROLE: MODEL:LEVEL; PANEL: MODEL, MODEL; budget: small`,
      );
    }
    const changes = args ? parseChanges(args.split(/[;\n]/).filter((line) => line.trim())) : await wizard(pi, ctx);
    tell(ctx, changes.size > 0 ? saveRoles(pi, ctx, scope, changes) : "Nothing was changed.");
  };
}
