// What every capability needs of Pi.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { createLocalBashOperations, getAgentDir } from "@earendil-works/pi-coding-agent";

/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionAPI} Pi */
/** @typedef {import("@earendil-works/pi-coding-agent").ExtensionContext} Context */
/** @typedef {(args: string, ctx: import("@earendil-works/pi-coding-agent").ExtensionCommandContext) => Promise<void>} Command */
/** @typedef {{child?: boolean, readOnly?: boolean, off?: boolean, loaded?: boolean, guarded?: boolean}} Traits */
/** @typedef {import("@earendil-works/pi-coding-agent").Skill} Skill */

export const ROOT = realpathSync(dirname(dirname(fileURLToPath(import.meta.url))));
const TRAITS = "pstack:traits";
const SECTIONS = "pstack:sections";
export const SWITCHED = "pstack:switched";

/** @param {string} path */
export const isOurs = (path) => existsSync(path) && realpathSync(path).startsWith(ROOT + sep);

/**
 * The text of a file, or none if it is missing.
 * @param {string} path
 */
export const textOf = (path) => (existsSync(path) ? new TextDecoder().decode(readFileSync(path)) : "");

/**
 * The file that Pi's tools open for a path.
 * @param {Context} ctx
 * @param {unknown} typed
 */
export function pathOf(ctx, typed) {
  const path = String(typed)
    .replace(/^@/, "")
    .replace(/^~(?=\/|$)/, () => homedir());
  return path.startsWith("file://") ? fileURLToPath(path) : resolve(ctx.cwd, path);
}

/**
 * Saves a file in a new, dated folder under `folder` in Pi's agent folder, and returns the file's path.
 * @param {string} folder
 * @param {string} name
 * @param {string | Buffer} content
 */
export function saveNew(folder, name, content) {
  mkdirSync(join(getAgentDir(), folder), { recursive: true });
  const path = join(mkdtempSync(join(getAgentDir(), folder, `${new Date().toISOString().slice(0, 10)}-`)), name);
  writeFileSync(path, content);
  return path;
}

/** @param {({type: "text", text: string} | {type: "image" | "thinking" | "toolCall"})[]} content */
export const textIn = (content) => content.map((block) => (block.type === "text" ? block.text : "")).join("");

/**
 * Spells out the characters with which text could hide a part of itself in a terminal.
 * @param {string} text
 */
export const printable = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_C}\p{NChar}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);

/** @param {string} text */
export const result = (text) => ({ content: [{ type: /** @type {const} */ ("text"), text }], details: undefined });

/**
 * A tool's result with a note after it.
 * @param {import("@earendil-works/pi-coding-agent").ToolResultEvent} event
 * @param {string} note
 */
export const withNote = (event, note) => ({ content: [...event.content, ...result(`\n${note}`).content] });

/** @param {{provider: string, id: string}} model */
export const nameOf = (model) => `${model.provider}/${model.id}`;

/** @type {(pi: Pi, name: string) => import("@earendil-works/pi-coding-agent").ToolInfo | undefined} */
export const toolNamed = (pi, name) => pi.getAllTools().find((tool) => tool.name === name);

/**
 * The shell that the model gets, whose PATH has the programs that Pi downloads.
 * @param {Pi} pi
 */
export const shellOf = (pi) => createLocalBashOperations({ shellPath: pi.getSettings().shellPath });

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
 * Runs `restore` whenever the session gets another branch of entries.
 * @param {Pi} pi
 * @param {(ctx: Context) => void | Promise<void>} restore
 */
export function onBranch(pi, restore) {
  pi.on("session_start", (_event, ctx) => restore(ctx));
  pi.on("session_tree", (_event, ctx) => restore(ctx));
}

/**
 * Keeps something on the screen in step with the session's branch, and with /pstack off.
 * @param {Pi} pi
 * @param {(ctx: Context, isOn: boolean) => void} draw
 */
export function addDisplay(pi, draw) {
  const show = (/** @type {Context} */ ctx) => draw(ctx, !traitsOf(pi).off);
  onBranch(pi, show);
  pi.events.on(SWITCHED, (ctx) => show(/** @type {Context} */ (ctx)));
  return show;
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
 * @param {(ctx: Context, skills: Skill[]) => string} text
 */
export function addSection(pi, tag, text) {
  pi.on("before_agent_start", ({ systemPromptOptions: options }, ctx) => {
    const section = text(ctx, options.skills);
    if (section) options.sections[tag] = section;
  });
  pi.events.on(SECTIONS, (texts) => Object(texts).push(text));
}

/**
 * The sections that the package would add to the next request.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {Skill[]} skills
 */
export function sectionsOf(pi, ctx, skills) {
  /** @type {Parameters<typeof addSection>[2][]} */
  const texts = [];
  pi.events.emit(SECTIONS, texts);
  return texts.map((text) => text(ctx, skills)).filter(Boolean);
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
    if (wanted() && !toolNamed(pi, tool.name)) pi.registerTool(tool);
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
