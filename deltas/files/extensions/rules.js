// Rules: those for every request, those that come with a matching file, and those that the model reads when it needs to.
import { basename, join, matchesGlob, relative } from "node:path";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { addSection, onBranch, pathOf, ROOT, textOf, withNote } from "./host.js";
import { namesIn } from "./plugins.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {{path: string, body: string, always: boolean, globs: string[], description: string}} Rule */

// Rules are often written with a bare `*` or `:` in these values, which YAML does not allow.
const UNQUOTED = /^(globs|description):[ \t]+([^\s"'[|>].*?)[ \t]*$(?!\r?\n[ \t])/gm;
const HEADER = /^---\r?\n[\s\S]*?\n---/;

/**
 * @param {string} path
 * @returns {Rule}
 */
function ruleAt(path) {
  const quoted = (/** @type {string} */ header) =>
    header.replace(UNQUOTED, (_line, key, value) => `${key}: ${JSON.stringify(value)}`);
  try {
    const { frontmatter: keys, body } = parseFrontmatter(textOf(path).replace(HEADER, quoted));
    // A comma between braces separates alternatives, and not globs.
    const globs = [keys.globs ?? []].flat().flatMap((text) => String(text).split(/,(?![^{]*\})/));
    const always = (keys.alwaysApply ?? Object(keys.metadata).alwaysApply) === true;
    return {
      path,
      body,
      always,
      globs: globs.map((glob) => glob.trim()).filter(Boolean),
      description: `${keys.description ?? ""}`,
    };
  } catch {
    return { path, body: "", always: false, globs: [], description: "" };
  }
}

const allRules = () =>
  namesIn(join(ROOT, "rules"), true)
    .filter((name) => /\.(?:mdc?|markdown)$/.test(name))
    .map((name) => ruleAt(join(ROOT, "rules", name)));

/** @param {Rule} rule */
function listed({ path, globs, description }) {
  const when = globs.length > 0 ? `For ${globs.join(", ")}.` : description ? "" : "Only when the user names it.";
  return `- ${path}: ${[description, when].filter(Boolean).join(" ")}`;
}

/** @param {Pi} pi */
export function rules(pi) {
  addSection(pi, "pstack_rules", () => {
    const [always, others] = [true, false].map((wanted) => allRules().filter((rule) => rule.always === wanted));
    const list =
      others.length > 0 ? [["Read each of these rules when it applies:", ...others.map(listed)].join("\n")] : [];
    return [...always.map(({ body }) => body), ...list].join("\n\n");
  });

  const byGlob = allRules().filter(({ always, globs }) => !always && globs.length > 0);
  if (byGlob.length === 0) return;
  /** @type {Map<Rule, boolean>} The rules that a file has matched, and whether the model has the text. */
  const matched = new Map();
  /** @type {(ctx: Context, typed: string) => void} */
  const note = (ctx, typed) => {
    const path = relative(ctx.cwd, pathOf(ctx, typed));
    const matches = (/** @type {string} */ glob) => matchesGlob(glob.includes("/") ? path : basename(path), glob);
    for (const rule of byGlob) if (!matched.has(rule) && rule.globs.some(matches)) matched.set(rule, false);
  };
  const due = () => {
    const waiting = [...matched].filter(([, isGiven]) => !isGiven).map(([rule]) => rule);
    for (const rule of waiting) matched.set(rule, true);
    return waiting.map(({ globs, body }) => `The rule for ${globs.join(", ")}:\n${body}`).join("\n\n");
  };
  onBranch(pi, () => matched.clear());
  pi.on("session_compact", () => matched.clear());
  pi.on("before_agent_start", (event, ctx) => {
    const prompt = "prompt" in event ? event.prompt : "";
    // A path in the prompt, as `@` or an attached file leaves it.
    for (const [, path] of prompt.matchAll(/(?:(?<!\S)@|<file name=")([^\s"]*[^\s".,;:?!])/g)) note(ctx, path);
    const content = due();
    return content ? { message: { customType: "pstack-rules", content, display: false } } : undefined;
  });
  pi.on("tool_result", (event, ctx) => {
    if (["read", "edit", "write"].includes(event.toolName)) note(ctx, String(event.input.path));
    // The result of a call inside a script does not reach the model, and the script's own result does.
    const text = event.parentToolCallId ? "" : due();
    return text ? withNote(event, text) : undefined;
  });
}
