// What every capability needs of Pi.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, sep } from "node:path";
import { fileURLToPath } from "node:url";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */
/** @typedef {(args: string, ctx: Context) => Promise<void>} Command */
/** @typedef {{child?: boolean, readOnly?: boolean, off?: boolean}} Traits */

export const ROOT = realpathSync(dirname(dirname(fileURLToPath(import.meta.url))));
const TRAITS = "pstack:traits";

/** @param {string} path */
export const isOurs = (path) => existsSync(path) && realpathSync(path).startsWith(ROOT + sep);

/**
 * The text of a file, or none if it is missing.
 * @param {string} path
 */
export const textOf = (path) => (existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "");

/** @param {string} text */
export const result = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }], details: undefined });

/**
 * @param {Context} ctx
 * @param {string} message
 * @param {"info" | "warning" | "error"} [level]
 */
export function tell(ctx, message, level = "info") {
  if (ctx.hasUI) ctx.ui.notify(message, level);
  else console.error(message);
}

/**
 * State is kept in the session's entries, so a resume, a fork and a jump in the tree all restore it.
 * @param {import("@earendil-works/pi-coding-agent").SessionEntry[]} branch
 * @param {string} kind
 * @returns {any}
 */
export function lastSaved(branch, kind) {
  const entry = branch.findLast((it) => it.type === "custom" && it.customType === kind);
  return entry?.type === "custom" ? entry.data : undefined;
}

/**
 * The entry files of one session share no module state, so they tell each other about it on its event bus.
 * @param {Pi} pi
 * @param {() => Traits} traits
 */
export function declare(pi, traits) {
  pi.events.on(TRAITS, (known) => {
    const held = Object.entries(traits()).filter(([, value]) => value);
    Object.assign(/** @type {Traits} */ (known), Object.fromEntries(held));
  });
}

/** @param {Pi} pi */
export function traitsOf(pi) {
  /** @type {Traits} */
  const traits = { child: Boolean(process.env.PI_SUBAGENT_CHILD) };
  pi.events.emit(TRAITS, traits);
  return traits;
}

/**
 * @param {Pi} pi
 * @param {string} tag
 * @param {(ctx: Context, skills: import("@earendil-works/pi-coding-agent").Skill[]) => string | Promise<string>} text
 */
export function addSection(pi, tag, text) {
  pi.on("before_agent_start", async ({ systemPromptOptions: options }, ctx) => {
    const section = await text(ctx, options.skills);
    if (section) options.sections[tag] = section;
  });
}

/**
 * At load time, a name that another extension also has would make Pi exit. Here the other one keeps it.
 * @template {import("typebox").TSchema} Parameters
 * @param {Pi} pi
 * @param {import("@earendil-works/pi-coding-agent").ToolDefinition<Parameters>} tool
 * @param {() => boolean} [wanted]
 */
export function addTool(pi, tool, wanted = () => true) {
  pi.on("session_start", () => {
    if (wanted() && !pi.getAllTools().some(({ name }) => name === tool.name)) pi.registerTool(tool);
  });
}

/**
 * @param {Pi} pi
 * @param {string[]} names
 * @param {boolean} offered
 */
export function offerTools(pi, names, offered) {
  const others = pi.getActiveTools().filter((name) => !names.includes(name));
  pi.setActiveTools(offered ? [...others, ...names] : others);
}
