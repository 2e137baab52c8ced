// Pi's runner of this session's extensions, which knows the user's guards. Pi exports the class, and hands out no
// instance: a command, unlike a tool, has no other way to put a call to the guards.
import { createBashToolDefinition, ExtensionRunner } from "@earendil-works/pi-coding-agent";

/** @import { Context, Pi } from "./host.js" */

/**
 * Catches the runner as `ctx.hasUI` calls it.
 * @param {Context} ctx
 */
export function runnerOf(ctx) {
  const { prototype } = ExtensionRunner;
  const { hasUI } = prototype;
  /** @type {ExtensionRunner[]} */
  const caught = [];
  prototype.hasUI = function () {
    caught.push(this);
    return hasUI.call(this);
  };
  try {
    void ctx.hasUI;
  } finally {
    prototype.hasUI = hasUI;
  }
  if (!caught[0]) throw new Error("pi-pstack cannot reach the guards in this version of Pi. Update pi-pstack.");
  return caught[0];
}

/**
 * @param {Context} ctx
 * @returns {import("@earendil-works/pi-coding-agent").Extension[]}
 */
export const extensionsOf = (ctx) => Object(runnerOf(ctx)).extensions;

/**
 * Runs a command that has passed the guards, with the session's `bash`, which an extension may have replaced.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {{toolCallId: string, input: {command: string}}} call
 * @param {AbortSignal | undefined} signal
 * @param {import("@earendil-works/pi-coding-agent").AgentToolUpdateCallback} [onUpdate]
 * @returns {Promise<import("@earendil-works/pi-coding-agent").AgentToolResult<any>>}
 */
export function runBash(pi, ctx, { toolCallId, input }, signal, onUpdate) {
  const runner = runnerOf(ctx);
  const { shellPath, shellCommandPrefix: commandPrefix } = pi.getSettings();
  const bash = runner.getToolDefinition("bash") ?? createBashToolDefinition(ctx.cwd, { shellPath, commandPrefix });
  return bash.execute(toolCallId, input, signal, onUpdate, runner.createToolContext(toolCallId, signal));
}
