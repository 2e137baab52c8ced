// The model of each role, and the reasoning budget. The project's pstack-models.md overrides the user's, line by line.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import { BUDGET, budgetMistakes } from "./budget.js";
import { addSection, nameOf, ROOT, textOf } from "./host.js";
import { fileFor } from "./scope.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {Map<string, string[]>} Roles Each role's models. A panel has one child for each. */

const FILE = "pstack-models.md";

/**
 * The files that count, the weaker first.
 * @param {Pi} pi
 * @param {Context} ctx
 */
export const roleFiles = (pi, ctx) => [
  fileFor(pi, ctx, "user", FILE),
  ...(ctx.isProjectTrusted() ? [fileFor(pi, ctx, "project", FILE)] : []),
];

/**
 * @param {string} line
 * @returns {[string, string[]] | undefined}
 */
export function parseRole(line) {
  const [, role, models] = line.trim().match(/^([^#:][^:]*?)\s*:(.*)$/) ?? [];
  return role ? [role, models.split(",").map((model) => model.trim().replace(/^(["'`])(.*)\1$/, "$2"))] : undefined;
}

/**
 * @param {string} text
 * @returns {Roles}
 */
const parseRoles = (text) =>
  new Map(
    text
      .split("\n")
      .map(parseRole)
      .filter((role) => role !== undefined),
  );

/** The roles are those of the example in the setup skill, so they follow upstream. */
export const defaultRoles = () =>
  parseRoles(textOf(join(ROOT, "skills", "setup-pstack", "SKILL.md")).match(/^```\n(.*?)^```/ms)?.[1] ?? "");

/**
 * Every role, and then the budget.
 * @param {Pi} pi
 * @param {Context} ctx
 * @returns {Roles}
 */
export function currentRoles(pi, ctx) {
  const saved = parseRoles(roleFiles(pi, ctx).map(textOf).join("\n"));
  const defaults = defaultRoles().set(BUDGET, ["unlimited"]);
  return new Map([...defaults].map(([role, models]) => [role, saved.get(role) ?? models]));
}

/** @type {(pi: Pi, ctx: Context) => string} */
export const budgetOf = (pi, ctx) => String(currentRoles(pi, ctx).get(BUDGET));

/** @param {Roles} roles */
export const roleLines = (roles) => [...roles].map(([role, models]) => `${role}: ${models.join(", ")}`);

/**
 * What a role may name, each with its thinking levels.
 * @param {Context} ctx
 * @returns {Map<string, string[]>}
 */
export function choicesOf(ctx) {
  const models = ctx.modelRegistry.getAvailable();
  const choices = new Map(models.map((model) => [nameOf(model), getSupportedThinkingLevels(model)]));
  return new Map([["inherit", [...new Set([...choices.values()].flat())]], ...choices]);
}

/**
 * @param {Context} ctx
 * @param {Roles} roles
 */
export function mistakesIn(ctx, roles) {
  const [known, choices] = [defaultRoles(), choicesOf(ctx)];
  return [...roles].flatMap(([role, models]) => {
    if (role === BUDGET) return budgetMistakes(models);
    const size = known.get(role)?.length;
    if (!size) return [`"${role}" is no role. The roles are: ${[...known.keys()].join("; ")}.`];
    if (size === 1 && models.length > 1) return [`${role} takes one model.`];
    // A model's id may itself hold a colon.
    return [...new Set(models.filter((model) => !choices.has(model)))].flatMap((model) => {
      const [, name, level] = model.match(/^(.*):(\w+)$/) ?? [];
      const levels = choices.get(name);
      if (!levels) return [`${role}: "${model}" is not among your models.`];
      return levels.includes(level) ? [] : [`${role}: ${name} has no level ${level}. It has: ${levels.join(", ")}.`];
    });
  });
}

/**
 * Changes the lines of these roles, and no other line.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {import("./scope.js").Scope} scope
 * @param {Roles} changes
 */
export function saveRoles(pi, ctx, scope, changes) {
  const [file, mistakes] = [fileFor(pi, ctx, scope, FILE), mistakesIn(ctx, changes)];
  if (!roleFiles(pi, ctx).includes(file)) mistakes.push("Pi does not trust this project, so its roles are not read.");
  if (mistakes.length > 0) throw new Error(["Nothing was saved.", ...mistakes].join("\n"));
  const text = textOf(file) || "# pstack's model for each role. A role with no line uses `inherit`.\n";
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  for (const line of roleLines(changes)) {
    const at = lines.findLastIndex((old) => parseRole(old)?.[0] === parseRole(line)?.[0]);
    lines[at < 0 ? lines.length : at] = line;
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, [...lines, ""].join(text.includes("\r\n") ? "\r\n" : "\n"));
  const current = roleLines(currentRoles(pi, ctx));
  const saved = roleLines(changes).map((line) =>
    current.includes(line) ? line : `${line} (this project overrides it)`,
  );
  return [`Saved in ${file}:`, ...saved].join("\n");
}

/** @param {Pi} pi */
export function roles(pi) {
  addSection(pi, "pstack_models", (ctx) => {
    const [users, projects = ""] = roleFiles(pi, ctx).map((file) => textOf(file).replaceAll("\r\n", "\n").trim());
    // A project's file may be a stranger's, so only its valid roles reach the model.
    const own = new Map([...parseRoles(projects)].filter((role) => mistakesIn(ctx, new Map([role])).length === 0));
    if (own.size === 0) return users;
    const others = users.split("\n").filter((line) => !own.has(parseRole(line)?.[0] ?? ""));
    return [...others, `# For this project. These lines override any ${FILE} that you read.`, ...roleLines(own)]
      .join("\n")
      .trim();
  });
}
