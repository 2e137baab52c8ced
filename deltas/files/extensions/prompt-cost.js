// What the package adds to each request, in tokens by Pi's own estimate: four characters to a token.
import { formatSkillsForPrompt } from "@earendil-works/pi-coding-agent";
import { isOurs, sectionsOf, traitsOf } from "./host.js";

/**
 * @param {import("./host.js").Pi} pi
 * @param {import("@earendil-works/pi-coding-agent").ExtensionCommandContext} ctx
 */
export function promptCost(pi, ctx) {
  if (traitsOf(pi).off) return "nothing, since pstack is off";
  const { skills = [] } = ctx.getSystemPromptOptions();
  const listing = formatSkillsForPrompt(skills.filter((skill) => isOurs(skill.filePath)));
  const tools = pi
    .getAllTools()
    .filter(({ name, sourceInfo }) => isOurs(sourceInfo.path) && pi.getActiveTools().includes(name))
    .map(({ name, description, parameters }) => ({ type: "function", function: { name, description, parameters } }));
  const parts = Object.entries({
    skills: listing.match(/<skill>.*<\/skill>/s)?.[0] ?? "",
    tools: JSON.stringify(tools),
    instructions: sectionsOf(pi, ctx, skills).join("\n"),
  }).map(([name, text]) => ({ name, tokens: Math.round(text.length / 40) * 10 }));
  const total = parts.reduce((sum, { tokens }) => sum + tokens, 0);
  return `about ${total} tokens a request (${parts.map(({ name, tokens }) => `${name} ${tokens}`).join(", ")})`;
}
