// A plan as a file outside the project, and the two ways to build a plan.
import { askSubagents, hasSubagents, MISSING } from "./delegation.js";
import { lastSaved, saveNew, textIn, textOf } from "./host.js";
import { chooseModel, DEFAULTS } from "./launches.js";
import { modeOf } from "./modes.js";
import { LAUNCH } from "./reports.js";
import { describe, discard, isolate } from "./worktrees.js";

/** @import { SessionEntry } from "@earendil-works/pi-coding-agent" */
/** @import { Context, Pi } from "./host.js" */

const ENTRY = "pstack-plan-file";

/**
 * @param {Context} ctx
 * @returns {string | undefined}
 */
export const planFileOf = (ctx) => lastSaved(ctx.sessionManager.getBranch(), ENTRY)?.file;

/**
 * Each version gets its own file, since the user may have edited the last.
 * @param {Pi} pi
 * @param {string} plan
 */
export function savePlan(pi, plan) {
  if (!plan.trim()) throw new Error("The plan is empty.");
  const file = saveNew("pstack-plans", "plan.md", `${plan.trim()}\n`);
  pi.appendEntry(ENTRY, { file });
  return file;
}

/**
 * What the user and the model said.
 * @param {SessionEntry[]} entries
 */
const saidIn = (entries) =>
  entries.flatMap((entry) => {
    if (entry.type !== "message" || (entry.message.role !== "user" && entry.message.role !== "assistant")) return [];
    const { role, content } = entry.message;
    const text = (typeof content === "string" ? content : textIn(content)).trim();
    return text ? [{ role, text }] : [];
  });

/**
 * The plan that the model saved while planning, or else the model's last reply, saved now.
 * @param {Pi} pi
 * @param {SessionEntry[]} planning The entries since plan mode began.
 * @returns {string | undefined}
 */
export function currentPlan(pi, planning) {
  const reply = saidIn(planning).findLast(({ role }) => role === "assistant");
  return lastSaved(planning, ENTRY)?.file ?? (reply && savePlan(pi, reply.text));
}

/**
 * The builder of a plan has not heard what the user asked for after the plan was saved.
 * @param {Context} ctx
 */
function laterChanges(ctx) {
  const branch = ctx.sessionManager.getBranch();
  const later = saidIn(branch.slice(branch.findLastIndex((entry) => Object(entry).customType === ENTRY)));
  const first = later.findIndex(({ role }) => role === "user");
  const lines = first < 0 ? [] : later.slice(first).map(({ role, text }) => `${role}: ${text}`);
  return lines.length > 0
    ? `\nThis was said after the plan was saved, and overrides the plan:\n\n${lines.join("\n\n")}`
    : "";
}

/** @param {string | undefined} file */
export const buildHere = (file) =>
  "The user approved the plan, and plan mode is off. Carry the plan out, with any later changes. " +
  (file ? `Read ${file} first, since the user may have edited it. ` : "") +
  "Children started while planning stay read-only.";

/**
 * Starts a subagent that builds the plan in a new worktree, and returns the instructions for this session's model.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {string | undefined} file
 */
export async function buildInWorktree(pi, ctx, file) {
  if (!file) throw new Error("There is no plan yet.");
  const plan = textOf(file);
  if (!plan.trim()) throw new Error(`${file} is missing or empty.`);
  if (!(await hasSubagents(pi))) throw new Error(MISSING);
  const agent = modeOf(ctx) === "poteto-mode" ? "poteto-agent" : "pstack-worker";
  const launch = {
    agent,
    task: `Carry out this plan, which the user approved, in your working folder.\n\n${plan}${laterChanges(ctx)}`,
  };
  chooseModel(pi, ctx, launch);
  const worktree = await isolate(pi, launch, ctx.cwd, "HEAD");
  const { success, error, data } = await askSubagents(pi, "spawn", { ...launch, ...DEFAULTS, worktree: false });
  if (!success) {
    await discard(pi, [worktree]);
    throw new Error(error.message);
  }
  pi.appendEntry(LAUNCH, { asyncId: data.details.asyncId, asyncDir: data.details.asyncDir });
  return (
    `The user approved the plan in ${file}, and plan mode is off. The subagent run ${data.details.asyncId} is building ` +
    `the plan. Change nothing here: end your turn, and pass its report on.\n${describe(worktree)}`
  );
}
