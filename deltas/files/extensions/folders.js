// The folders that the skills name: the workspace's transcripts, and Pi's agent folder wherever it is.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { addSection } from "./host.js";

/** @import { Context, Pi } from "./host.js" */

const NAMED_BY_SKILLS = /^~\/\.pi\/agent\/((?:skills|sessions|pstack)\/.*|pstack-models\.md|AGENTS\.md|mcp\.json)$/;

/**
 * A child's transcript lies deep in a folder that is named like its top session's file.
 * @param {Context} ctx
 */
export function transcriptsFolder(ctx) {
  const own = ctx.sessionManager.getSessionFile();
  if (!own) return undefined;
  let top = own;
  for (let at = own; at !== dirname(at); at = dirname(at)) if (existsSync(`${at}.jsonl`)) top = at;
  return dirname(top);
}

/** @param {Pi} pi */
export function folders(pi) {
  const isMoved = () => getAgentDir() !== join(homedir(), ".pi", "agent");

  addSection(pi, "pstack_folders", (ctx) => {
    const transcripts = transcriptsFolder(ctx);
    return [
      transcripts
        ? `The active workspace's \`agent-transcripts/\` directory is ${transcripts}. Each chat is a .jsonl file ` +
          "there, with its subagents' under the folder of the same name. This run's own is $PI_SESSION_FILE."
        : "This session is not saved, so it has no `agent-transcripts/` directory.",
      ...(isMoved() ? [`Where a skill says ~/.pi/agent, use ${getAgentDir()}.`] : []),
    ].join("\n");
  });

  pi.on("tool_call", ({ toolName, input }) => {
    if (!["read", "write", "edit"].includes(toolName) || !("path" in input) || !isMoved()) return;
    const inside = String(input.path).match(NAMED_BY_SKILLS)?.[1];
    if (inside) input.path = join(getAgentDir(), inside);
  });
}
