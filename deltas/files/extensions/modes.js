// A skill that stays on: by itself if its header says `mode: true`, and any other after `/pstack mode NAME`.
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { addDisplay, addSection, lastSaved, tell, textOf } from "./host.js";
import { invokedSkill, skillFile } from "./skills.js";

/** @import { Command, Context, Pi } from "./host.js" */

const ENTRY = "pstack-mode";

/**
 * @param {Context} ctx
 * @returns {{on: boolean, name: string} | undefined}
 */
function lastMode(ctx) {
  const saved = lastSaved(ctx.sessionManager.getBranch(), ENTRY);
  // An entry without a name is for poteto-mode.
  return saved && { name: "poteto-mode", ...saved };
}

/**
 * The name of the mode that is on.
 * @param {Context} ctx
 */
export function modeOf(ctx) {
  const mode = lastMode(ctx);
  return mode?.on ? mode.name : undefined;
}

/**
 * Pi ignores these keys, so they come from the file: from its header, or from `metadata` there.
 * @param {string} file
 * @returns {{mode?: unknown, reminder?: unknown}}
 */
function headerOf(file) {
  const { frontmatter } = parseFrontmatter(textOf(file));
  return { ...Object(frontmatter.metadata), ...frontmatter };
}

/**
 * @param {Pi} pi
 * @returns {Command}
 */
export function modes(pi) {
  /** @type {(ctx: Context, name: string, on: boolean) => void} */
  const turn = (ctx, name, on) => {
    pi.appendEntry(ENTRY, { on, name });
    show(ctx);
  };
  const show = addDisplay(pi, (ctx, isOn) => ctx.ui.setStatus(ENTRY, isOn ? modeOf(ctx) : undefined));

  pi.on("input", ({ text }, ctx) => {
    const skill = invokedSkill(pi, text);
    if (!skill) return { action: "continue" };
    const isOn = modeOf(ctx) === skill.name;
    if (!isOn && String(headerOf(skill.file).mode) !== "true") return { action: "continue" };
    if (skill.rest.trim().toLowerCase() !== "off") {
      turn(ctx, skill.name, true);
      return { action: "continue" };
    }
    if (isOn) turn(ctx, skill.name, false);
    tell(ctx, `${skill.name} is off.`);
    return { action: "handled" };
  });

  addSection(pi, "pstack_mode", (ctx) => {
    const mode = lastMode(ctx);
    const file = mode && skillFile(pi, mode.name);
    if (!mode || !file) return "";
    if (!mode.on) return `The user turned ${mode.name} off. Stop applying it.`;
    const { reminder = "" } = headerOf(file);
    const reread = `If its text is not in your context, read ${file}.`;
    return `${mode.name} is on, and no other mode. ${reread}\n${reminder}`.trim();
  });

  return async (name, ctx) => {
    if (name === "off") {
      const mode = modeOf(ctx);
      if (mode) turn(ctx, mode, false);
      tell(ctx, "No mode is on.");
    } else if (skillFile(pi, name)) {
      turn(ctx, name, true);
      tell(ctx, `${name} is on until /${name} off.`);
    } else {
      tell(ctx, `No enabled skill is called "${name}". Use /pstack mode SKILL, or /pstack mode off.`, "error");
    }
  };
}
