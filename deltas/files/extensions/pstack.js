// What the skills need from their host and text alone cannot give them on Pi.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
const MODELS = join(homedir(), ".pi", "agent", "pstack-models.md");
const MODE = "poteto-mode";
const MODE_ENTRY = "pstack-mode";
// Foreground children load this file again inside the parent's process.
const WARNING_CHECKED = Symbol.for("pi-pstack.warning-checked");

const skillFile = (name) => join(ROOT, "skills", name, "SKILL.md");
const list = (folder) => readdirSync(join(ROOT, folder)).sort();

function readMarkdown(path) {
  const text = readFileSync(path, "utf8").replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const [, header = "", body] = text.match(/^(?:---\n(.*?)\n---\n)?(.*)$/s);
  return { header, body: body.trim() };
}

function rulesSection() {
  const rules = list("rules").map((name) => readMarkdown(join(ROOT, "rules", name)));
  return rules.filter(({ header }) => header.includes("alwaysApply: true")).map(({ body }) => body).join("\n\n");
}

function skillsSection(loaded = []) {
  const shown = new Set(loaded.filter((skill) => !skill.disableModelInvocation).map((skill) => skill.name));
  const hidden = list("skills").filter((name) => !shown.has(name) && existsSync(skillFile(name)));
  return [
    "When an instruction names a skill, as `/name`, in bold or as a principle, read its file and follow it.",
    "Use the skills below only when the user or another instruction names them.",
    ...hidden.map((name) => `- ${skillFile(name)}`),
  ].join("\n");
}

function delegationSection(available) {
  return available
    ? "A skill's instruction to spawn subagents is the user's request to delegate. Use the `subagent` tool, after " +
        "`subagents_enable` if only that is offered. Where a skill names no agent, use `pstack-reader` to look and " +
        "`pstack-worker` to change things. An async child's result arrives as a later message; wait for it."
    : "This session has no `subagent` tool. Where a skill delegates, do that work yourself, one part at a time, and " +
        "say that it was not independent.";
}

// The session's entries are the only state, so a resume, a fork and a jump in the tree all restore it.
function modeSection(sessionManager) {
  const entry = sessionManager.getBranch().findLast((it) => it.type === "custom" && it.customType === MODE_ENTRY);
  if (!entry) return "";
  if (!entry.data.on) return `The user turned ${MODE} off. Stop applying it.`;
  const reminder = readMarkdown(skillFile(MODE)).header.match(/^\s*reminder: (.*)$/m)?.[1] ?? "";
  return `${MODE} is on. If its text is no longer in your context, read ${skillFile(MODE)}.\n${reminder}`;
}

function tell(ctx, message, level) {
  if (ctx.hasUI) ctx.ui.notify(message, level);
  else console.error(message);
}

export default function pstack(pi) {
  const canDelegate = () => pi.getAllTools().some((tool) => tool.name === "subagent");

  pi.on("session_start", (_event, ctx) => {
    if (globalThis[WARNING_CHECKED] || process.env.PI_SUBAGENT_CHILD) return;
    globalThis[WARNING_CHECKED] = true;
    if (!canDelegate()) {
      tell(ctx, "pi-pstack needs pi-subagents to launch agents. Run: pi install npm:pi-subagents", "warning");
    }
  });

  pi.on("input", (event, ctx) => {
    const [, prefix, name, rest] = event.text.match(/^\/(skill:)?([\w-]+)(?:\s+(.*))?$/s) ?? [];
    const commands = name ? pi.getCommands().map((command) => command.name) : [];
    const promptOfThatName = !prefix && commands.includes(name);
    if (!commands.includes(`skill:${name}`) || promptOfThatName) return { action: "continue" };
    if (name === MODE) {
      const on = rest?.trim().toLowerCase() !== "off";
      pi.appendEntry(MODE_ENTRY, { on });
      if (!on) {
        tell(ctx, `${MODE} is off.`, "info");
        return { action: "handled" };
      }
    }
    return { action: "transform", text: `/skill:${name} ${rest ?? ""}`.trimEnd(), images: event.images };
  });

  pi.on("before_agent_start", ({ systemPromptOptions: options }, ctx) => {
    const sections = {
      pstack_rules: rulesSection(),
      pstack_skills: skillsSection(options.skills),
      pstack_delegation: delegationSection(canDelegate()),
      pstack_models: existsSync(MODELS) ? readMarkdown(MODELS).body : "",
      pstack_mode: modeSection(ctx.sessionManager),
    };
    for (const [tag, text] of Object.entries(sections)) if (text) options.sections[tag] = text;
  });
}
