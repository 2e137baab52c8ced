// The hooks of the user's own session: its start and end, each prompt and response, and the end of each run.
import { addSection, printable, tell, textIn, traitsOf } from "./host.js";
import { isEnding } from "./runs.js";

/** @import { FollowUps } from "./follow-ups.js" */
/** @import { Hooks } from "./hooks.js" */
/** @import { Context, Pi } from "./host.js" */

const EVENTS = "sessionStart sessionEnd beforeSubmitPrompt afterAgentResponse afterAgentThought preCompact stop".split(
  " ",
);

/** @type {(pi: Pi, hooks: Hooks, followUps: FollowUps) => void} */
export function sessionHooks(pi, hooks, followUps) {
  if (!hooks.has(...EVENTS)) return;
  const started = Date.now();
  let context = "";
  /** @type {string | undefined} How the run went, until the stop hooks have been told. */
  let status;
  /** @type {Hooks["run"]} */
  const run = async (...args) => (traitsOf(pi).child ? [] : hooks.run(...args));
  /** @param {Context} ctx */
  const session = (ctx) => ({ session_id: ctx.sessionManager.getSessionId(), is_background_agent: !ctx.hasUI });
  /** @type {(ctx: Context, name: string, message: unknown) => unknown} */
  const show = (ctx, name, message) => message && tell(ctx, printable(`${name}: ${message}`), "warning");

  pi.on("session_start", async (_event, ctx) => {
    const answers = await run(ctx, "sessionStart", "", () => ({ ...session(ctx), composer_mode: "agent" }));
    for (const [, { env }] of answers) Object.assign(hooks.env, env);
    context = answers.flatMap(([, answer]) => answer.additional_context || []).join("\n\n");
  });
  addSection(pi, "plugin_context", () => context);
  pi.on("session_shutdown", async ({ reason }, ctx) => {
    const ending = { reason: reason === "quit" && !ctx.hasUI ? "completed" : "user_close", final_status: "completed" };
    await run(ctx, "sessionEnd", "", () => ({ ...session(ctx), ...ending, duration_ms: Date.now() - started }));
  });

  pi.on("input", async ({ text }, ctx) => {
    hooks.nextGeneration();
    const answers = await run(ctx, "beforeSubmitPrompt", "UserPromptSubmit", () => ({ prompt: text, attachments: [] }));
    const [hook, answer] = answers.find(([, answer]) => answer.continue === false) ?? [];
    if (hook) show(ctx, hook.plugin.name, answer?.user_message || "A hook has refused this prompt.");
    return { action: hook ? "handled" : "continue" };
  });

  pi.on("message_end", async ({ message }, ctx) => {
    if (message.role !== "assistant") return;
    status = ["aborted", "error"].includes(message.stopReason) ? message.stopReason : "completed";
    for (const block of message.content) {
      if (block.type === "thinking")
        await run(ctx, "afterAgentThought", "AgentThought", () => ({ text: block.thinking }));
    }
    const text = textIn(message.content);
    if (text) await run(ctx, "afterAgentResponse", "AgentResponse", () => ({ text }));
  });

  pi.on("session_before_compact", async ({ reason, preparation, branchEntries }, ctx) => {
    const { percent, contextWindow } = ctx.getContextUsage() ?? {};
    const answers = await run(ctx, "preCompact", "", () => ({
      trigger: reason === "manual" ? "manual" : "auto",
      context_usage_percent: Math.round(percent ?? 0),
      context_tokens: preparation.tokensBefore,
      context_window_size: contextWindow,
      message_count: branchEntries.filter(({ type }) => type === "message").length,
      messages_to_compact: preparation.messagesToSummarize.length,
      is_first_compaction: !preparation.previousSummary,
    }));
    for (const [{ plugin }, answer] of answers) show(ctx, plugin.name, answer.user_message);
  });

  /**
   * Tells the stop hooks that the run has ended, and returns the follow-up that is due.
   * @param {Context} ctx
   * @param {string | undefined} outcome
   */
  const stop = async (ctx, outcome) => {
    status = undefined;
    if (!outcome) return undefined;
    const answers = await run(ctx, "stop", "Stop", (hook) => ({
      status: outcome,
      loop_count: followUps.countOf(hook),
    }));
    hooks.nextGeneration();
    return followUps.next(ctx, outcome === "completed" ? answers : []);
  };
  // Without a UI the session ends with its run, so the run itself goes on.
  pi.on("agent_before_settle", async (event, ctx) => {
    const text = !ctx.hasUI && isEnding(event) && !ctx.hasPendingMessages() && (await stop(ctx, status));
    return text ? followUps.continueRun(event, text) : undefined;
  });
  pi.on("agent_settled", async ({ aborted }, ctx) => {
    const text = await stop(ctx, aborted ? "aborted" : status);
    if (text && ctx.hasUI) void followUps.startRun(text).catch(String);
  });
}
