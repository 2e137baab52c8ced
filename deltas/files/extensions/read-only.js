// The entry that a read-only agent loads: a confined shell, and no tool that might write.
import { addSection, declare, offerTools } from "./host.js";
import { readOnlyShell, shellNotice } from "./read-only-shell.js";
import { HOW_TO_DECLARE, onlyReads } from "./read-only-tools.js";

/** @param {import("./host.js").Pi} pi */
export default function readOnly(pi) {
  /** @type {Set<string>} */
  const withheld = new Set();
  // An MCP server can connect at any time.
  const withhold = () => {
    const others = pi.getActiveTools().filter((name) => !onlyReads(pi, name));
    for (const name of others) withheld.add(name);
    if (others.length > 0) offerTools(pi, others, false);
  };
  declare(pi, () => ({ readOnly: true }));
  readOnlyShell(pi);
  pi.on("before_agent_start", withhold);
  pi.on("turn_end", withhold);

  pi.on("tool_call", ({ toolName }) => {
    const reason = `A read-only agent cannot use ${toolName}, which is not declared read-only. ${HOW_TO_DECLARE}`;
    return onlyReads(pi, toolName) ? undefined : { block: true, reason };
  });
  addSection(pi, "pstack_shell", shellNotice);
  addSection(pi, "pstack_withheld", () =>
    withheld.size > 0
      ? `You lack these tools, which are not declared read-only: ${[...withheld].join(", ")}. If the task needs ` +
        `one, say so in your report. ${HOW_TO_DECLARE}`
      : "",
  );
}
