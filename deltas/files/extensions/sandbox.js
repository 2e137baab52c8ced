// A shell that cannot write files, where the system has a sandbox. It does not stop the network.
import { spawnSync } from "node:child_process";

/** @import { ToolCallEvent } from "@earendil-works/pi-coding-agent" */

// Programs need somewhere for temporary files. Under bubblewrap that is memory, and goes with the command.
const BUBBLEWRAP =
  "bwrap --ro-bind / / --dev /dev --ro-bind-try /dev/shm /dev/shm --tmpfs /dev/scratch --setenv TMPDIR /dev/scratch " +
  "--cap-drop ALL --die-with-parent";
const SEATBELT =
  "sandbox-exec -p '(version 1)(allow default)(deny file-write*)" +
  `(allow file-write* (subpath "/dev") (subpath "/private/var/folders"))'`;
const CONFINED = Symbol.for("pi-pstack.confined");

export const NO_SANDBOX =
  "This system has no sandbox (on Linux, install bubblewrap), so only instructions keep the shell from writing.";

/** @type {string | undefined} */
let found;

/** The command that starts the sandbox, or nothing. It is tried, since a container may refuse to run it. */
export function sandbox() {
  const command = process.platform === "darwin" ? SEATBELT : BUBBLEWRAP;
  found ??= spawnSync("/bin/sh", ["-c", `${command} true`], { timeout: 10_000 }).status === 0 ? command : "";
  return found;
}

/** @param {string} command */
export const confined = (command) =>
  sandbox() ? `${sandbox()} "$0" -c '${command.replaceAll("'", "'\\''")}'` : command;

/**
 * A read-only agent under plan mode has two guards, and a sandbox cannot start inside another.
 * @param {ToolCallEvent} event
 */
export function confine(event) {
  if (event.toolName !== "bash" || CONFINED in event) return;
  event.input.command = confined(String(event.input.command));
  Object.assign(event, { [CONFINED]: true });
}

export const shellNotice = () =>
  sandbox()
    ? "The shell is read-only: a command can write only in $TMPDIR, and must not count on it afterwards."
    : `${NO_SANDBOX} Run nothing that writes.`;
