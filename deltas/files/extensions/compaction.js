// A warning before Pi compacts.
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { tell, traitsOf } from "./host.js";

const WARN_AT = 0.85;

/** @param {import("./host.js").Pi} pi */
export function compactionWarning(pi) {
  let warned = false;
  pi.on("turn_end", (_event, ctx) => {
    const { tokens, contextWindow = 0 } = ctx.getContextUsage() ?? {};
    const { enabled, reserveTokens } = SettingsManager.inMemory(pi.getSettings()).getCompactionSettings(ctx.model);
    const limit = contextWindow - reserveTokens;
    const near = enabled && Boolean(tokens) && Number(tokens) >= WARN_AT * limit;
    if (near && !warned && !traitsOf(pi).child) {
      const kept = "The mode and the todo list will be kept. To say what else matters, run /compact with instructions.";
      tell(ctx, `The context holds ${tokens} tokens, and Pi compacts it at ${limit}. ${kept}`, "warning");
    }
    warned = near;
  });
  pi.on("session_compact", () => {
    warned = false;
  });
}
