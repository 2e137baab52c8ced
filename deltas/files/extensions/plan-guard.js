// What may run in plan mode. It is also the entry that every child of a planning session must load.
import { callIn, launchesOf, optionOf } from "./calls.js";
import { addSection, declare, toolNamed } from "./host.js";
import { confine, shellNotice } from "./sandbox.js";

/** @import { ToolCallEvent } from "@earendil-works/pi-coding-agent" */
/** @import { Call } from "./calls.js" */
/** @import { Context, Pi } from "./host.js" */

const WRITING_TOOLS = ["edit", "write", "powershell"];
// Pi passes each call that codemode makes through this guard too.
const HARMLESS_TOOLS = (
  "read grep find ls bash codemode tool_search AskQuestion pstack_todo pstack_plan pstack_loop pstack_image " +
  "subagents_enable subagent_launch subagent_supervisor contact_supervisor bg_wait structured_output"
).split(" ");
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
 * A tool that is not known to be harmless runs only if it says that it only reads, or if the user allows the call.
 * @param {Pi} pi
 * @param {ToolCallEvent} event
 * @param {Context} ctx
 */
async function refusedPart(pi, event, ctx) {
  const { toolName: name, input } = event;
  const call = callIn(event);
  if (call) return writingPart(call);
  if (WRITING_TOOLS.includes(name)) return name;
  if (HARMLESS_TOOLS.includes(name)) return undefined;
  if (toolNamed(pi, name)?.annotations?.readOnlyHint) return undefined;
  const question = `Plan mode cannot tell whether ${name} changes anything. Allow this call?`;
  return (await ctx.ui.confirm(question, JSON.stringify(input), { signal: ctx.signal })) ? undefined : name;
}

/**
 * @param {Pi} pi
 * @param {ToolCallEvent} event
 * @param {Context} ctx
 */
export async function guard(pi, event, ctx) {
  confine(event);
  const part = await refusedPart(pi, event, ctx);
  return part ? { block: true, reason: `Plan mode blocks ${part} until the user approves a plan.` } : undefined;
}

/** @param {Pi} pi */
export default function planningChild(pi) {
  declare(pi, () => ({ readOnly: true }));
  pi.on("tool_call", (event, ctx) => guard(pi, event, ctx));
  addSection(
    pi,
    "pstack_plan",
    () => `You were started in plan mode: look and report, and change nothing. ${shellNotice()}`,
  );
}
