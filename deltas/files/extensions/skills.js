// Skills by their bare names, and the paths of the hidden ones that other skills name.
import { addSection, isOurs } from "./host.js";
import { topSession } from "./top-session.js";

/** @import { Pi } from "./host.js" */

/**
 * The file of a skill that Pi has loaded. A disabled skill has none.
 * @param {Pi} pi
 * @param {string} name
 */
export const skillFile = (pi, name) => pi.getCommands().find((it) => it.name === `skill:${name}`)?.sourceInfo.path;

/**
 * The skill that a message invokes, as `/name` or `/skill:name`. A prompt template keeps its own name.
 * @param {Pi} pi
 * @param {string} text
 */
export function invokedSkill(pi, text) {
  const [, prefix, name, rest = ""] = text.match(/^\/(skill:)?([\w-]+)(?:\s+(.*))?$/s) ?? [];
  if (!name || (!prefix && pi.getCommands().some((it) => it.name === name))) return undefined;
  const file = skillFile(pi, name);
  return file ? { name, file, rest } : undefined;
}

/** @param {Pi} pi */
export function skills(pi) {
  pi.on("input", ({ text, images }) => {
    const skill = invokedSkill(pi, text);
    if (!skill) return { action: "continue" };
    return { action: "transform", text: `/skill:${skill.name} ${skill.rest}`.trimEnd(), images };
  });

  addSection(pi, "pstack_skills", (_ctx, loaded) => {
    // A child in a worktree may have loaded the skills from a second copy of the package.
    const { skills: names = [] } = topSession();
    const hidden = loaded.filter(
      (skill) => skill.disableModelInvocation && (names.includes(skill.name) || isOurs(skill.filePath)),
    );
    if (hidden.length === 0) return "";
    return [
      "When an instruction names a skill, as `/name`, in bold or as a principle, read its file and follow it.",
      "Use the skills below only when the user or another instruction names them.",
      ...hidden.map((skill) => `- ${skill.filePath}`).sort(),
    ].join("\n");
  });
}
