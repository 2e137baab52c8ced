// The model of each role, kept in pstack-models.md in Pi's agent folder.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { getSupportedThinkingLevels } from "@earendil-works/pi-ai";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { addSection, nameOf, ROOT, textOf } from "./host.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {Map<string, string[]>} Roles Each role's models. A panel has one child for each. */

export const modelsFile = () => join(getAgentDir(), "pstack-models.md");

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

/** @returns {Roles} */
export function currentRoles() {
  const saved = parseRoles(textOf(modelsFile()));
  return new Map([...defaultRoles()].map(([role, models]) => [role, saved.get(role) ?? models]));
}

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
 * @param {Context} ctx
 * @param {Roles} changes
 */
export function saveRoles(ctx, changes) {
  const mistakes = mistakesIn(ctx, changes);
  if (mistakes.length > 0) throw new Error(["Nothing was saved.", ...mistakes].join("\n"));
  const text = textOf(modelsFile()) || "# pstack's model for each role. A role with no line uses `inherit`.\n";
  const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
  for (const line of roleLines(changes)) {
    const at = lines.findLastIndex((old) => parseRole(old)?.[0] === parseRole(line)?.[0]);
    lines[at < 0 ? lines.length : at] = line;
  }
  writeFileSync(modelsFile(), [...lines, ""].join(text.includes("\r\n") ? "\r\n" : "\n"));
  return [`Saved in ${modelsFile()}:`, ...roleLines(changes)].join("\n");
}

/** @param {Pi} pi */
export function roles(pi) {
  addSection(pi, "pstack_models", () => textOf(modelsFile()).replaceAll("\r\n", "\n").trim());
}
