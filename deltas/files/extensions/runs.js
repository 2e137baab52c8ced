// Starting a run from a command, and keeping one open where nobody could start the next.
import { setTimeout as sleep } from "node:timers/promises";

/** @import { Context, Pi } from "./host.js" */

export const POLL_MS = 200;
const START_MS = 15_000;

/**
 * Sends text as if the user had typed it. `pi -p` exits when a command returns, so there it waits for the run.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {string} text
 */
export async function submit(pi, ctx, text) {
  pi.sendUserMessage(text, { deliverAs: "followUp", expandPromptTemplates: true });
  if (ctx.hasUI) return;
  let settled = false;
  const stopListening = pi.on("agent_settled", () => {
    settled = true;
  });
  // No run follows if the text is a command, or if Pi has no model.
  const deadline = Date.now() + START_MS;
  while (!settled && (Date.now() < deadline || !ctx.isIdle())) await sleep(POLL_MS);
  stopListening();
}

/**
 * For `agent_before_settle`: waits until `over`, or until someone sends a message, and then goes on with `message`.
 * It is queued first, because pi-subagents ends a child a second after its last answer unless a message is waiting.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {{customType: string, content: string, display: boolean}} message
 * @param {() => boolean} over
 */
export async function holdOpen(pi, ctx, message, over) {
  pi.sendMessage(message, { deliverAs: "steer" });
  while (!over() && !ctx.hasPendingMessages()) await sleep(POLL_MS);
}

/**
 * Whether the run ended well and nothing else is about to continue it.
 * @param {import("@earendil-works/pi-coding-agent").AgentBeforeSettleEvent} event
 */
export const isEnding = (event) =>
  event.outcome === "completed" && !event.continue && event.context.pendingMessages.length === 0;

/**
 * A boundary's entries with one more message for the model.
 * @param {import("@earendil-works/pi-coding-agent").BoundaryState} event
 * @param {string} customType
 * @param {string} content
 * @param {unknown} [details]
 * @returns {import("@earendil-works/pi-coding-agent").SessionBoundaryDraft[]}
 */
export const withMessage = (event, customType, content, details) => [
  ...event.entries,
  { type: "custom_message", customType, content, details, display: true },
];
