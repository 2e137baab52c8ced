// Asks the user to allow one call. A subagent has no UI, so its question goes to the top session.
import { printable, traitsOf } from "./host.js";
import { callTopSession } from "./top-session.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {{question: string, call: string}} Request */

const ALLOWED = "allowed";
// A subagent may ask while the user is away, and its parent waits for it.
const SUBAGENT_WAIT_MS = 120_000;

/** A new dialog would cover the one that the user is reading, so questions wait their turn. */
let queue = Promise.resolve("");

/**
 * @param {Context} ctx
 * @param {Request} request
 * @param {{signal?: AbortSignal, timeout?: number}} options
 */
function confirm(ctx, { question, call }, options) {
  if (!ctx.hasUI) return "there is no UI in which to ask the user";
  const ask = async () =>
    (await ctx.ui.confirm(question, printable(call), options)) ? ALLOWED : "the user did not allow the call";
  queue = queue.then(ask).catch(String);
  return queue;
}

/** @type {import("./top-session.js").Answerer} */
export const askForChild = ({ question, call }, ctx, signal) =>
  confirm(ctx, { question: `From a subagent: ${question}`, call }, { signal, timeout: SUBAGENT_WAIT_MS });

/**
 * Returns why the call is refused, or nothing if the user allows the call.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {Request} request
 */
export async function refusalOf(pi, ctx, request) {
  const { signal } = ctx;
  const answer = await (traitsOf(pi).child
    ? callTopSession("ask", request, signal)
    : confirm(ctx, request, { signal }));
  return answer === ALLOWED ? undefined : answer || "the session in which the user could be asked has ended";
}
