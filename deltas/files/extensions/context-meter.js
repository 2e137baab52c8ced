// How full the context is. In a mode the model is told in time to save room, and then to save its state. In any session
// the user is offered compaction before Pi compacts.
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { addDisplay, tell, traitsOf } from "./host.js";
import { modeOf } from "./modes.js";
import { withMessage } from "./runs.js";

/** @import { Context, Pi } from "./host.js" */

const ENTRY = "pstack-context";
// Each share is of the size at which Pi compacts.
const ADVICE = [
  {
    share: 0.5,
    text: "From now on, send long output to files or to subagents, and read only the parts that you need.",
  },
  {
    share: 0.7,
    text:
      "Save your state now, before compaction: update the todo list, and write the playbook and step, decisions, what " +
      "you verified and how, paths and next actions to a file (or in a reply, if you may not write). Then go on.",
  },
];
const OFFER_AT = 0.85;

/**
 * @param {Pi} pi
 * @param {Context} ctx
 */
function usageOf(pi, ctx) {
  const { tokens, contextWindow = 0 } = ctx.getContextUsage() ?? {};
  const { enabled, reserveTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(ctx.model);
  const limit = contextWindow - (enabled ? reserveTokens : 0);
  return { tokens, limit, enabled, share: tokens && limit > 0 ? tokens / limit : 0 };
}

/**
 * The highest share that the model has been told of since the last compaction.
 * @param {Context} ctx
 */
function lastAdvised(ctx) {
  const last = ctx.sessionManager
    .getBranch()
    .findLast(
      (entry) => entry.type === "compaction" || (entry.type === "custom_message" && entry.customType === ENTRY),
    );
  return last?.type === "custom_message" ? Number(Object(last.details).share) : 0;
}

/** @param {Pi} pi */
export function contextMeter(pi) {
  let offered = false;
  const show = addDisplay(pi, (ctx, isOn) => {
    const share = isOn && modeOf(ctx) ? usageOf(pi, ctx).share : 0;
    ctx.ui.setStatus(ENTRY, share ? `context ${Math.round(100 * share)}% of its limit` : undefined);
  });

  pi.on("turn_end", (event, ctx) => {
    show(ctx);
    const { tokens, limit, enabled, share } = usageOf(pi, ctx);
    const isNear = enabled && share >= OFFER_AT;
    if (isNear && !offered && !traitsOf(pi).child) {
      const kept = "The mode and the todo list will be kept. To say what else matters, run /compact with instructions.";
      tell(ctx, `The context holds ${tokens} tokens, and Pi compacts it at ${limit}. ${kept}`, "warning");
    }
    offered = isNear;
    if (!modeOf(ctx)) return undefined;
    const advised = lastAdvised(ctx);
    const due = ADVICE.filter((advice) => advised < advice.share && advice.share <= share);
    if (due.length === 0) return undefined;
    const lines = [`The context is at ${Math.round(100 * share)}% of its limit.`, ...due.map(({ text }) => text)];
    return { entries: withMessage(event, ENTRY, lines.join(" "), { share }) };
  });
  pi.on("session_compact", (_event, ctx) => {
    offered = false;
    show(ctx);
  });
}
