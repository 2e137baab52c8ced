// pi-subagents starts a child without Pi's MCP support unless its agent names each server, which a package cannot know.
// This package's agents list this file, so no other session loads it.
import { createMcpExtension, createToolSearchExtension } from "@earendil-works/pi-coding-agent";

export default async function childMcp(pi) {
  await createToolSearchExtension()(pi);
  await createMcpExtension()(pi);
}
