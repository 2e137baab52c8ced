// Which tools only read: those that are known to, those that say so, and those that the user lists.
import { matchesGlob } from "node:path";
import { toolNamed } from "./host.js";
import { packageSettings } from "./top-session.js";

/** @import { Pi } from "./host.js" */

export const WRITING_TOOLS = ["edit", "write", "powershell"];
// `bash` is confined, and Pi passes each call that codemode makes through the guards too.
const KNOWN = (
  "read grep find ls bash codemode tool_search AskQuestion pstack_todo pstack_plan pstack_loop pstack_image " +
  "pstack_chart subagents_enable subagent_launch subagent_supervisor contact_supervisor bg_wait structured_output"
).split(" ");

export const HOW_TO_DECLARE = "The user can list a tool that only reads under pstack.readOnlyTools in settings.json.";

/**
 * @param {Pi} pi
 * @param {string} name
 */
export function onlyReads(pi, name) {
  if (WRITING_TOOLS.includes(name)) return false;
  const { readOnlyHint, destructiveHint } = toolNamed(pi, name)?.annotations ?? {};
  const listed = [packageSettings(pi).readOnlyTools ?? []].flat().map(String);
  if (listed.includes(name)) return true;
  // A wildcard is for the tools that say nothing of themselves.
  if (destructiveHint || readOnlyHint === false) return false;
  return readOnlyHint || KNOWN.includes(name) || listed.some((pattern) => matchesGlob(name, pattern));
}
