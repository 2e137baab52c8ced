// Tab completes the name of a playbook, as the first word after the skill that has the playbook.
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { traitsOf } from "./host.js";
import { invokedSkill } from "./skills.js";

/** @import { Pi } from "./host.js" */

/**
 * @param {Pi} pi
 * @param {string} typed The message up to the cursor.
 */
function suggestions(pi, typed) {
  const [, prefix] = typed.match(/^\/\S+ +([\w-]*)$/) ?? [];
  const skill = prefix === undefined || traitsOf(pi).off ? undefined : invokedSkill(pi, typed);
  const folder = skill && join(dirname(skill.file), "playbooks");
  if (!folder || !existsSync(folder)) return undefined;
  const items = readdirSync(folder)
    .filter((name) => name.endsWith(".md") && name.startsWith(prefix.toLowerCase()))
    .map((name) => basename(name, ".md"))
    .map((name) => ({ value: `${name} `, label: name }));
  return items.length > 0 ? { items, prefix } : undefined;
}

/** @param {Pi} pi */
export function playbooks(pi) {
  pi.on("session_start", (_event, ctx) =>
    ctx.ui.addAutocompleteProvider((current) => ({
      triggerCharacters: current.triggerCharacters,
      // Only Tab forces a suggestion. A list that opened by itself would take Enter from a task such as "bug".
      getSuggestions: async (lines, line, column, options) =>
        (options.force && line === 0 && suggestions(pi, lines[0].slice(0, column))) ||
        current.getSuggestions(lines, line, column, options),
      applyCompletion: (...args) => current.applyCompletion(...args),
      shouldTriggerFileCompletion: (lines, line, column) =>
        Boolean(line === 0 && suggestions(pi, lines[0].slice(0, column))) ||
        (current.shouldTriggerFileCompletion?.(lines, line, column) ?? true),
    })),
  );
}
