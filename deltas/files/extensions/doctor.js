// /pstack doctor: what the skills need and this machine lacks.
import { join } from "node:path";
import { hasSubagents, MISSING } from "./delegation.js";
import { shellOf, textOf } from "./host.js";
import { currentRoles, mistakesIn } from "./roles.js";
import { NO_SANDBOX, sandbox } from "./sandbox.js";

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
 * @param {Pi} pi
 * @param {Context} ctx
 */
export async function doctor(pi, ctx) {
  const painters = await ctx.modelRegistry.getAvailableOfType("image");
  /** @type {Record<string, string[]>} */
  const problems = {
    "pi-subagents": await runtimeProblems(pi),
    "the roles' models": mistakesIn(ctx, currentRoles()).map((mistake) => `${mistake} Run /pstack setup.`),
    "read-only shell": sandbox() ? [] : [NO_SANDBOX],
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
