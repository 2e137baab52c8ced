// A call of pi-subagents' tool, and this package's agents in it.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { ROOT, textOf } from "./host.js";

/** @typedef {{agent?: string, task?: string, model?: string, cwd?: string}} Launch */
/** @typedef {Launch & {args?: {tasks?: Launch[]}, options?: Record<string, unknown>, [key: string]: unknown}} Call */

const AGENTS = join(ROOT, "agents");

/**
 * @param {{toolName: string, input: object}} event
 * @returns {Call | undefined}
 */
export const callIn = (event) => (event.toolName === "subagent" ? /** @type {Call} */ (event.input) : undefined);

/**
 * The children that a call starts, as far as it names them. A workflow script does not.
 * @param {Call} call
 * @returns {Launch[]}
 */
export function launchesOf(call) {
  if (call.action) return [];
  if (call.workflow === "parallel") return Array.isArray(call.args?.tasks) ? call.args.tasks.map(Object) : [];
  return call.agent ? [call] : [];
}

/**
 * The tool takes most options in `options` or beside it.
 * @param {Call} call
 * @param {string} name
 */
export const optionOf = (call, name) => call.options?.[name] ?? call[name];

/**
 * The name of the package's agent that a launch means, also by its alias.
 * @param {Launch} launch
 */
export function ourAgent({ agent }) {
  const name = String(agent).toLowerCase().replaceAll(" ", "-");
  return readdirSync(AGENTS).includes(`${name}.md`) ? name : undefined;
}

/** @param {Launch} launch */
export const isReadOnly = (launch) => textOf(join(AGENTS, `${ourAgent(launch)}.md`)).includes("/read-only.js");

/** pi-subagents could list the agents in the prompt, but would go on doing so after /pstack off. */
export const agentList = () =>
  readdirSync(AGENTS)
    .sort()
    .map((file) => parseFrontmatter(textOf(join(AGENTS, file))).frontmatter)
    .map(({ name, description }) => `- ${name}: ${description}`)
    .join("\n");
