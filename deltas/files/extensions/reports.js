// Brings each async child's whole report to whoever launched it. pi-subagents wakes the top session alone.
import { join } from "node:path";
import { parseSessionEntries } from "@earendil-works/pi-coding-agent";
import { ourAgent } from "./calls.js";
import { textIn, textOf, traitsOf } from "./host.js";
import { holdOpen, isEnding, withMessage } from "./runs.js";

/** @import { BoundaryResult, BoundaryState } from "@earendil-works/pi-coding-agent" */
/** @import { Context, Pi } from "./host.js" */
/** @typedef {{agent: string, status: string, runId?: string, sessionFile?: string, error?: string}} Step */
/** @typedef {{id: string, folder: string, state: string, mode: string, steps?: Step[], error?: string}} Run */

const REPORT = "pstack-report";
/** The entry of a run that the extension launched, with no call of the model's. */
export const LAUNCH = "pstack-launch";
const REMINDER_MS = 60_000;

/** @param {Run} run */
export const isRunning = (run) => run.state === "queued" || run.state === "running";

/**
 * The async runs that this session launched and has had no report of from here, each with its status.json.
 * @param {Context} ctx
 * @returns {Run[]}
 */
export function launchedRuns(ctx) {
  const folders = new Map();
  for (const entry of ctx.sessionManager.getBranch()) {
    if (entry.type === "message" && entry.message.role === "toolResult" && entry.message.toolName === "subagent") {
      const { asyncId, asyncDir } = Object(entry.message.details);
      if (asyncId && asyncDir) folders.set(asyncId, asyncDir);
    } else if (entry.type === "custom" && entry.customType === LAUNCH) {
      folders.set(Object(entry.data).asyncId, Object(entry.data).asyncDir);
    } else if (entry.type === "custom_message" && entry.customType === REPORT) {
      for (const id of Object(entry.details).runs ?? []) folders.delete(id);
    }
  }
  const own = [ctx.sessionManager.getSessionFile(), ctx.sessionManager.getSessionId()];
  return [...folders]
    .map(([id, folder]) => ({ ...JSON.parse(textOf(join(folder, "status.json")) || "{}"), id, folder }))
    .filter((run) => run.sessionId && own.includes(run.sessionId));
}

/** @param {string} transcript */
function lastAnswer(transcript) {
  const answers = parseSessionEntries(textOf(transcript)).map((entry) =>
    entry.type === "message" && entry.message.role === "assistant" ? textIn(entry.message.content) : "",
  );
  return answers.findLast((text) => text.trim());
}

/** @param {Run} run */
function reportOf(run) {
  const steps = (run.steps ?? []).map((step) => [
    `## ${step.agent} (${step.runId ?? run.id}): ${step.status}`,
    step.error,
    (step.sessionFile && lastAnswer(step.sessionFile)) || `It gave no answer. Its logs are in ${run.folder}.`,
  ]);
  return [`Subagent run ${run.id}: ${run.state}`, run.error, ...steps.flat()].filter(Boolean).join("\n\n");
}

/** @param {Pi} pi */
export function reports(pi) {
  let open = true;
  pi.on("session_shutdown", () => {
    open = false;
  });

  /** @type {(event: BoundaryState, ctx: Context) => BoundaryResult | undefined} */
  const deliver = (event, ctx) => {
    const ended = traitsOf(pi).child ? launchedRuns(ctx).filter((run) => !isRunning(run)) : [];
    if (ended.length === 0 || event.outcome !== "completed") return undefined;
    const runs = ended.map((run) => run.id);
    return { entries: withMessage(event, REPORT, ended.map(reportOf).join("\n\n"), { runs }), continue: true };
  };
  pi.on("turn_end", deliver);

  // Without a UI pi-subagents waits for the children first, but gives up when one fails, or after 30 minutes.
  pi.on("agent_before_settle", async (event, ctx) => {
    const delivery = deliver(event, ctx);
    if (delivery || ctx.hasUI || !isEnding(event)) return delivery;
    const { child } = traitsOf(pi);
    const running = () => launchedRuns(ctx).filter((run) => isRunning(run) && (child || run.steps?.some(ourAgent)));
    const waitingFor = running().map((run) => run.id);
    if (waitingFor.length === 0) return undefined;
    const content = `${waitingFor.join(", ")} outlasted your turn. If a result is still missing, end your turn again.`;
    const deadline = Date.now() + REMINDER_MS;
    const over = () => !open || running().length < waitingFor.length || Date.now() > deadline;
    await holdOpen(pi, ctx, { customType: "pstack-waiting", content, display: true }, over);
    return open ? deliver(event, ctx) : undefined;
  });

  // The top session's notice of a workflow has only the start of each child's report.
  pi.on("message_end", ({ message }, ctx) => {
    if (message.role !== "custom" || message.customType !== "subagent-notify") return undefined;
    const notice = message.content;
    if (typeof notice !== "string") return undefined;
    const ended = launchedRuns(ctx).filter(
      (run) => run.mode === "workflow" && notice.includes(run.id) && !isRunning(run),
    );
    const whole = ended.filter((run) => run.steps?.some(ourAgent)).map(reportOf);
    return whole.length > 0 ? { message: { ...message, content: [notice, ...whole].join("\n\n") } } : undefined;
  });
}
