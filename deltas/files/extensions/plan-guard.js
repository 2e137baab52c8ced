// What may run in plan mode. It is also the entry that every child of a planning session must load.
import { callIn, launchesOf, optionOf } from "./calls.js";
import { addSection, declare, traitsOf } from "./host.js";
import { refusalOf } from "./permission.js";
import { readOnlyShell, shellNotice } from "./read-only-shell.js";
import { onlyReads, WRITING_TOOLS } from "./read-only-tools.js";

/** @import { ToolCallEvent } from "@earendil-works/pi-coding-agent" */
/** @import { Call } from "./calls.js" */
/** @import { Context, Pi } from "./host.js" */

const HARMLESS_ACTIONS = "list get models children.list guide validate status doctor interrupt stop".split(" ");
// With these pi-subagents itself writes a file, makes a branch or runs a command.
const WRITING_OPTIONS = "output worktree isolation baseRef gate acceptance sessionDir share machine".split(" ");

/**
 * What a call of `subagent` asks for that plan mode cannot allow.
 * @param {Call} call
 */
function writingPart(call) {
  if (call.action) return HARMLESS_ACTIONS.includes(String(call.action)) ? undefined : `the action ${call.action}`;
  if (launchesOf(call).length === 0) return "a workflow other than parallel";
  return WRITING_OPTIONS.find((name) => optionOf(call, name) && optionOf(call, name) !== "none");
}

/**
 * A tool that might write runs only in the top session, and only if the user allows the call.
 * @param {Pi} pi
 * @param {ToolCallEvent} event
 * @param {Context} ctx
 */
async function refusedPart(pi, event, ctx) {
  const { toolName: name, input } = event;
  const call = callIn(event);
  if (call) return writingPart(call);
  if (onlyReads(pi, name)) return undefined;
  if (WRITING_TOOLS.includes(name) || traitsOf(pi).child) return name;
  const question = `Plan mode cannot tell whether ${name} changes anything. Allow this call?`;
  return (await refusalOf(pi, ctx, { question, call: JSON.stringify(input) })) && name;
}

/**
 * @param {Pi} pi
 * @param {() => boolean} isOn
 */
export function planGuard(pi, isOn) {
  readOnlyShell(pi, isOn);
  pi.on("tool_call", async (event, ctx) => {
    const part = isOn() && (await refusedPart(pi, event, ctx));
    return part ? { block: true, reason: `Plan mode blocks ${part} until the user approves a plan.` } : undefined;
  });
}

/** @param {Pi} pi */
export default function planningChild(pi) {
  declare(pi, () => ({ child: true, readOnly: true }));
  planGuard(pi, () => true);
  addSection(
    pi,
    "pstack_plan",
    () => `You were started in plan mode: look and report, and change nothing. ${shellNotice()}`,
  );
}
