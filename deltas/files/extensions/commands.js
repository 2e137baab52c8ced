// /pstack and its subcommands, some of which also answer to their own names.
import { tell } from "./host.js";

/** @import { Command, Pi } from "./host.js" */

const SHORT = {
  plan: "Plan without writing: /plan [TASK], /plan approve, /plan worktree, /plan off",
  loop: "Repeat a prompt: /loop [5m] [on `COMMAND`] PROMPT, /loop status, /loop stop",
  visualize: "Draw a chart: /visualize WHAT, /visualize bar Jan=3, Feb=5",
};

/**
 * @param {Command} command
 * @returns {Command}
 */
const reporting = (command) => (args, ctx) =>
  command(args.trim(), ctx).catch((error) => tell(ctx, error.message, "error"));

/**
 * @param {Pi} pi
 * @param {Record<string, Command>} table
 */
export function commands(pi, table) {
  const names = Object.keys(table);
  pi.registerCommand("pstack", {
    description: names.join(", "),
    // While a completion is on show, Enter takes it and does not send the command.
    getArgumentCompletions: (typed) =>
      names.filter((name) => name.startsWith(typed) && name !== typed).map((value) => ({ value, label: value })),
    handler: reporting(async (args, ctx) => {
      const [, name, rest] = (args || "status").match(/^(\S+)\s*(.*)$/s) ?? [];
      if (!names.includes(name)) throw new Error(`/pstack has no "${name}". Use one of: ${names.join(", ")}.`);
      await table[name](rest, ctx);
    }),
  });
  // A command would hide the user's own prompt or skill of that name.
  pi.on("session_start", () => {
    const taken = pi.getCommands().map(({ name }) => name.replace(/^skill:/, ""));
    for (const [name, description] of Object.entries(SHORT)) {
      if (!taken.includes(name)) pi.registerCommand(name, { description, handler: reporting(table[name]) });
    }
  });
}
