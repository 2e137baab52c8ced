// Whether pi-subagents is there, how far it may delegate, and what the model is told of it.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { agentList } from "./calls.js";
import { addSection, tell, textOf, toolNamed, traitsOf } from "./host.js";

/** @import { Pi } from "./host.js" */

export const MISSING = "pi-pstack needs pi-subagents to launch agents. Run: pi install npm:pi-subagents";
const PING_MS = 300;
// Upstream nests three deep, and its coordinators outlive the default of 64 launches.
const LIMITS = [
  { variable: "PI_SUBAGENT_MAX_DEPTH", setting: "maxSubagentDepth", value: "3" },
  { variable: "PI_SUBAGENT_MAX_SPAWNS_PER_RUN", setting: "maxSubagentSpawnsPerRun", value: "1024" },
];

/**
 * Calls pi-subagents over the event bus. No reply comes if that package is missing.
 * @param {Pi} pi
 * @param {string} method
 * @param {object} [params]
 * @returns {Promise<any>}
 */
export function askSubagents(pi, method, params) {
  const requestId = randomUUID();
  return new Promise((resolve) => {
    pi.events.on(`subagents:rpc:v1:reply:${requestId}`, resolve);
    pi.events.emit("subagents:rpc:v1:request", { version: 1, requestId, method, params });
  });
}

/**
 * `--tools` hides the tool of a package that is installed, so it is asked too.
 * @param {Pi} pi
 * @returns {Promise<boolean>}
 */
export async function hasSubagents(pi) {
  return Boolean(toolNamed(pi, "subagent") ?? (await Promise.race([askSubagents(pi, "ping"), sleep(PING_MS)])));
}

/** @param {Pi} pi */
function instructions(pi) {
  if (!toolNamed(pi, "subagent")) {
    return (
      "This session has no `subagent` tool. Where a skill delegates, do that work yourself, one part at a time, and " +
      "say that it was not independent."
    );
  }
  const results = traitsOf(pi).child
    ? "End your turn to get the results of all your async children, or call `bg_wait` to get the next one."
    : "An async child's result arrives as a later message; wait for it.";
  return (
    "A skill's instruction to spawn subagents is an explicit request to delegate. Use the `subagent` tool, after " +
    "`subagents_enable` if only that is offered. Where a skill names no agent, use `pstack-reader` to look and " +
    `\`pstack-worker\` to change things. ${results} The agents of this package:\n${agentList()}`
  );
}

/** @param {Pi} pi */
export function delegation(pi) {
  /** @type {typeof LIMITS} */
  let raised = [];
  const lower = () => {
    for (const { variable } of raised.splice(0)) delete process.env[variable];
  };
  // A variable beats the user's config.json, so it is set only if they have chosen neither. Children inherit it.
  pi.on("agent_start", () => {
    lower();
    const { child, off } = traitsOf(pi);
    if (child || off) return;
    const config = textOf(join(getAgentDir(), "extensions", "subagent", "config.json"));
    raised = LIMITS.filter(({ variable, setting }) => !process.env[variable] && !config.includes(`"${setting}"`));
    for (const { variable, value } of raised) process.env[variable] = value;
  });
  pi.on("session_shutdown", lower);

  pi.on("session_start", async ({ reason }, ctx) => {
    const { child, off } = traitsOf(pi);
    if (reason === "startup" && !child && !off && !(await hasSubagents(pi))) tell(ctx, MISSING, "warning");
  });
  addSection(pi, "pstack_delegation", () => instructions(pi));
}
