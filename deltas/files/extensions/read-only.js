// The entry that a read-only agent loads. Its definition takes `edit` and `write` away, and this closes the shell.
import { addSection, declare } from "./host.js";
import { confine, shellNotice } from "./sandbox.js";

/** @param {import("./host.js").Pi} pi */
export default function readOnly(pi) {
  declare(pi, () => ({ readOnly: true }));
  pi.on("tool_call", confine);
  addSection(pi, "pstack_shell", shellNotice);
}
