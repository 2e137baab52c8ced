// The hooks around a tool call. These run in subagents too.
import { statSync } from "node:fs";
import { pathOf, printable, result, tell, textIn, textOf, withNote } from "./host.js";
import { refusalOf } from "./permission.js";

/** @import { Context, Pi } from "./host.js" */
/** @import { Answer, Hook, Hooks } from "./hooks.js" */
/** @typedef {{toolName: string, toolCallId: string, input: Record<string, any>}} Call */

const EVENTS = (
  "preToolUse postToolUse postToolUseFailure beforeShellExecution afterShellExecution beforeMCPExecution " +
  "afterMCPExecution beforeReadFile afterFileEdit"
).split(" ");
/** @type {Record<string, string>} What a hook calls each of Pi's tools. */
const NAMES = {
  bash: "Shell",
  powershell: "Shell",
  read: "Read",
  write: "Write",
  edit: "Write",
  grep: "Grep",
  subagent: "Task",
};

/** @param {Call} call */
const serverTool = ({ toolName }) => /^mcp__(.+?)__(.+)$/.exec(toolName)?.slice(1) ?? [];

/** @param {Call} call */
const nameOf = (call) => NAMES[call.toolName] ?? (serverTool(call)[1] ? `MCP:${serverTool(call)[1]}` : call.toolName);

/** @type {(ctx: Context, call: Call) => object} */
function described(ctx, call) {
  const isOnAFile = ["Read", "Write"].includes(nameOf(call));
  const input = isOnAFile ? { ...call.input, file_path: pathOf(ctx, call.input.path) } : call.input;
  return { tool_name: nameOf(call), tool_input: input, tool_use_id: call.toolCallId, cwd: ctx.cwd };
}

/**
 * The event that a call has beside preToolUse, with its subject and its input.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {Call} call
 * @returns {[string, string, () => object] | undefined}
 */
function eventBefore(pi, ctx, call) {
  const [{ command, path }, [server, tool]] = [call.input, serverTool(call)];
  if (nameOf(call) === "Shell")
    return ["beforeShellExecution", command, () => ({ command, cwd: ctx.cwd, sandbox: false })];
  if (nameOf(call) === "Read") {
    const file = pathOf(ctx, path);
    const content = () => (statSync(file, { throwIfNoEntry: false })?.isFile() ? textOf(file) : "");
    return ["beforeReadFile", "Read", () => ({ file_path: file, content: content(), attachments: [] })];
  }
  if (!tool) return undefined;
  const config = Object(
    pi.getMcpServers().find(({ name }) => name.replaceAll("-", "_") === server.replaceAll("-", "_"))?.config,
  );
  const address = config.url
    ? { url: config.url }
    : { command: [config.command ?? server, ...(config.args ?? [])].join(" ") };
  return [
    "beforeMCPExecution",
    nameOf(call),
    () => ({ tool_name: tool, tool_input: JSON.stringify(call.input), ...address }),
  ];
}

/**
 * The event that a result has beside postToolUse.
 * @param {Context} ctx
 * @param {Call} call
 * @param {import("@earendil-works/pi-coding-agent").ToolResultEvent} event
 * @param {number} duration
 * @returns {[string, string, () => object] | undefined}
 */
function eventAfter(ctx, call, { content, isError }, duration) {
  const [{ command, path, edits, content: written }, [, tool]] = [call.input, serverTool(call)];
  if (nameOf(call) === "Shell") {
    return ["afterShellExecution", command, () => ({ command, output: textIn(content), duration, sandbox: false })];
  }
  if (nameOf(call) === "Write" && !isError) {
    /** @type {{oldText: string, newText: string}[]} */
    const made = edits ?? [{ oldText: "", newText: written }];
    const pairs = made.map(({ oldText, newText }) => ({ old_string: oldText, new_string: newText }));
    return ["afterFileEdit", "Write", () => ({ file_path: pathOf(ctx, path), edits: pairs })];
  }
  const input = { tool_name: tool, tool_input: JSON.stringify(call.input), duration };
  return tool
    ? ["afterMCPExecution", nameOf(call), () => ({ ...input, result_json: JSON.stringify({ content, isError }) })]
    : undefined;
}

/**
 * Returns why the model may not make a call, if a hook denies the call or the user does.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {Call} call
 * @param {[Hook, Answer][]} answers
 */
async function denial(pi, ctx, call, answers) {
  const denied = answers.find(([, { permission }]) => permission === "deny");
  for (const [{ plugin }, answer] of denied ? [denied] : answers.filter(([, { permission }]) => permission === "ask")) {
    const question = `${plugin.name}: ${answer.user_message || "Allow this call?"}`;
    const request = { question: printable(question), call: `${call.toolName} ${JSON.stringify(call.input)}` };
    const why = denied ? "it denies the call" : await refusalOf(pi, ctx, request);
    if (denied && answer.user_message) tell(ctx, printable(question), "warning");
    if (why)
      return `A hook of ${plugin.name} stopped this: ${why}. ${answer.agent_message || answer.user_message || ""}`.trim();
  }
  return undefined;
}

/** @type {(pi: Pi, hooks: Hooks) => void} */
export function toolHooks(pi, hooks) {
  if (!hooks.has(...EVENTS)) return;
  /** @type {Map<string, {call: Call, since: number}>} Each call as the hooks saw it, before a sandbox wraps it. */
  const running = new Map();
  /** @type {(ctx: Context, call: Call, message: string, type: string, duration: number) => Promise<unknown>} */
  const failed = (ctx, call, message, type, duration) => {
    const failure = {
      error_message: message,
      failure_type: type,
      duration,
      is_interrupt: Boolean(ctx.signal?.aborted),
    };
    return hooks.run(ctx, "postToolUseFailure", nameOf(call), () => ({ ...described(ctx, call), ...failure }));
  };

  pi.on("tool_call", async (call, ctx) => {
    const answers = await hooks.run(ctx, "preToolUse", nameOf(call), () => described(ctx, call));
    for (const [, { updated_input: updated }] of answers) {
      const { file_path: path, ...others } = Object(updated);
      Object.assign(call.input, others, path && { path });
    }
    const own = eventBefore(pi, ctx, call);
    const reason =
      (await denial(pi, ctx, call, answers)) ?? (own && (await denial(pi, ctx, call, await hooks.run(ctx, ...own))));
    if (!reason)
      return void running.set(call.toolCallId, { call: { ...call, input: { ...call.input } }, since: Date.now() });
    await failed(ctx, call, reason, "permission_denied", 0);
    return { block: true, reason };
  });

  pi.on("tool_result", async (event, ctx) => {
    const { call, since } = running.get(event.toolCallId) ?? { call: event, since: Date.now() };
    running.delete(event.toolCallId);
    const [duration, text] = [Date.now() - since, textIn(event.content)];
    const own = eventAfter(ctx, call, event, duration);
    if (own) await hooks.run(ctx, ...own);
    if (event.isError)
      return void (await failed(ctx, call, text, /timed out/.test(text) ? "timeout" : "error", duration));
    const output = JSON.stringify(
      nameOf(call) === "Shell" ? { exitCode: 0, stdout: text } : { content: event.content },
    );
    const input = () => ({ ...described(ctx, call), tool_output: output, duration });
    const answers = (await hooks.run(ctx, "postToolUse", nameOf(call), input)).map(([, answer]) => answer);
    const updated =
      serverTool(call)[1] && answers.findLast((it) => it.updated_mcp_tool_output)?.updated_mcp_tool_output;
    const { content } = updated ? result(JSON.stringify(updated)) : event;
    const notes = answers.flatMap((answer) => answer.additional_context || []).join("\n\n");
    return notes ? withNote({ ...event, content }, notes) : updated ? { content } : undefined;
  });
}
