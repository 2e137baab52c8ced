// The shell of plan mode and of read-only agents. What the sandbox cannot allow is put to the user.
import { offerTools, result, textIn, traitsOf } from "./host.js";
import { refusalOf } from "./permission.js";
import { runBash, runnerOf } from "./runner.js";
import { ATTEMPTED, confined, hasSandbox, NO_SANDBOX, neededNetwork, withNetwork } from "./sandbox.js";

/** @import { Context, Pi } from "./host.js" */

// A read-only agent under plan mode has two guards, and a sandbox cannot start inside another.
const CHECKED = Symbol.for("pi-pstack.checked");

export const shellNotice = () =>
  hasSandbox()
    ? "The shell is read-only: a command can write only in $TMPDIR, and must not count on it afterwards. A command " +
      "that needs the network is put to the user."
    : `${NO_SANDBOX}, so each shell command is put to the user. Prefer read, grep, find and ls.`;

/** @type {(pi: Pi, reason: string) => string} */
const refused = (pi, reason) =>
  `Refused: ${reason}.${traitsOf(pi).child ? " Name the command in your report, so that your parent can run it." : ""}`;

/**
 * Returns why a command may not have the network, or nothing if the user allows that.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {string} command
 */
export async function networkRefusal(pi, ctx, command) {
  const question = "The read-only shell has no network. Run this command with the network?";
  const refusal = await refusalOf(pi, ctx, { question, call: command });
  return refusal && refused(pi, `the command needs the network, which a read-only shell lacks, and ${refusal}`);
}

/**
 * @param {Pi} pi
 * @param {() => boolean} isOn
 */
export function readOnlyShell(pi, isOn = () => true) {
  /** @type {Map<string, string>} Each running command as the model wrote it. */
  const commands = new Map();

  pi.on("before_agent_start", () => {
    const canLook = pi.getActiveTools().includes("bash");
    if (isOn() && canLook && !hasSandbox()) offerTools(pi, ["grep", "find", "ls"], true);
  });

  pi.on("tool_call", async (event, ctx) => {
    if (!isOn() || event.toolName !== "bash" || CHECKED in event) return undefined;
    Object.assign(event, { [CHECKED]: true });
    const command = String(event.input.command);
    if (hasSandbox()) {
      commands.set(event.toolCallId, command);
      event.input.command = confined(command);
      return undefined;
    }
    const question = `${NO_SANDBOX}, so this command could write or use the network. Run it?`;
    const refusal = await refusalOf(pi, ctx, { question, call: command });
    const reason = `${NO_SANDBOX} to keep the shell read-only, and ${refusal}`;
    return refusal ? { block: true, reason: refused(pi, reason) } : undefined;
  });

  // The first run could change nothing, so a second run does nothing twice.
  pi.on("tool_result", async (event, ctx) => {
    const [asWritten, asRun] = [commands.get(event.toolCallId), String(event.input.command)];
    commands.delete(event.toolCallId);
    const output = textIn(event.content);
    if (asWritten === undefined || !neededNetwork(asRun, output, event.isError)) return undefined;
    const refusal = await networkRefusal(pi, ctx, asWritten);
    if (refusal) return { ...result(`${output.replace(ATTEMPTED, "").trim()}\n\n${refusal}`.trim()), isError: true };
    const call = { ...event, input: { ...event.input, command: withNetwork(asRun) } };
    const second = await runBash(pi, ctx, call, ctx.signal).then(
      (done) => ({ isError: false, structuredContent: undefined, ...done }),
      (error) => ({ isError: true, structuredContent: undefined, ...result(error.message) }),
    );
    return { ...second, ...(await runnerOf(ctx).emitToolResult({ ...call, ...second })) };
  });
}
