// The entry that this package's agents load, and no other session.
import { createMcpExtension, createToolSearchExtension } from "@earendil-works/pi-coding-agent";
import { declare } from "./host.js";
import userGuards from "./user-guards.js";

/** @param {import("./host.js").Pi} pi */
export default async function child(pi) {
  // PI_SUBAGENT_CHILD is set in async children only.
  declare(pi, () => ({ child: true }));
  userGuards(pi);
  // pi-subagents starts a child without MCP support unless its agent names each server, which a package cannot know.
  await createToolSearchExtension()(pi);
  await createMcpExtension()(pi);
}
