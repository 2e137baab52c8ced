// /pstack doctor: what the skills need and this machine lacks.
import { join } from "node:path";
import { hasSubagents, MISSING } from "./delegation.js";
import { shellOf, textOf } from "./host.js";
import { HOW_TO_DECLARE, onlyReads } from "./read-only-tools.js";
import { currentRoles, mistakesIn } from "./roles.js";
import { hasSandbox, NO_SANDBOX } from "./sandbox.js";

/** @import { Context, Pi } from "./host.js" */

const OTHER_RUNTIME = "@tintinweb/pi-subagents";
const PROGRAMS = {
  git: "worktrees",
  gh: "pull requests and CI",
  bun: "the PR watcher and orchestrate's store",
  jq: "the worktree audit",
  rg: "searching",
};

/** @param {Pi} pi */
async function runtimeProblems(pi) {
  if (await hasSubagents(pi)) return [];
  const sources = [...pi.getAllTools(), ...pi.getCommands()].map(({ sourceInfo }) => sourceInfo);
  const other = sources.find(({ baseDir, origin }) => {
    const manifest = origin === "package" && baseDir ? textOf(join(baseDir, "package.json")) : "";
    return JSON.parse(manifest || "{}").name === OTHER_RUNTIME;
  });
  const mistaken = `${OTHER_RUNTIME} is installed in its place, and has other tools. Run: pi remove ${other?.source}`;
  return other ? [MISSING, mistaken] : [MISSING];
}

/**
 * Never reported as fine, since a server may not have connected yet.
 * @param {Pi} pi
 * @returns {Record<string, string[]>}
 */
function undeclaredTools(pi) {
  const names = pi
    .getAllTools()
    .filter(({ name, annotations }) => name.startsWith("mcp__") && !annotations && !onlyReads(pi, name))
    .map(({ name }) => name);
  const problem = `Read-only agents lack the tools that do not say whether they write: ${names.join(", ")}.`;
  return names.length > 0 ? { "read-only marks on MCP tools": [problem, HOW_TO_DECLARE] } : {};
}

/**
 * @param {Pi} pi
 * @param {Context} ctx
 */
export async function doctor(pi, ctx) {
  const painters = await ctx.modelRegistry.getAvailableOfType("image");
  /** @type {Record<string, string[]>} */
  const problems = {
    "pi-subagents": await runtimeProblems(pi),
    "the roles' models": mistakesIn(ctx, currentRoles(pi, ctx)).map((mistake) => `${mistake} Run /pstack setup.`),
    "read-only shell": hasSandbox() ? [] : [`${NO_SANDBOX}, so each read-only command needs your permission.`],
    ...undeclaredTools(pi),
    "image model": painters.length > 0 ? [] : ["You have none, so pictures will be SVG files. /login can add one."],
  };
  for (const [program, use] of Object.entries(PROGRAMS)) {
    const { exitCode } = await shellOf(pi).exec(`command -v ${program}`, ctx.cwd, { onData() {} });
    problems[program] = exitCode === 0 ? [] : [`Install it for ${use}.`];
  }
  return Object.entries(problems)
    .map(([name, found]) => [`${found.length > 0 ? "missing" : "ok     "} ${name}`, ...found].join("\n          "))
    .join("\n");
}
