// Prints what the real Pi and pi-subagents load from each package. Arguments: node_modules, then the packages.
import { mkdirSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { pathToFileURL } from "node:url";

const [modules, ...packages] = process.argv.slice(2);
/** @param {string} path */
const load = (path) => import(pathToFileURL(join(modules ?? "", path)).href);
const { DefaultResourceLoader } = await load("@earendil-works/pi-coding-agent/dist/index.js");
const { discoverAgents, clearAgentDiscoveryCache } = await load("pi-subagents/src/agents/agents.js");

const answers = [];
for (const root of packages) {
  const agentDir = `${root}-home`;
  mkdirSync(agentDir);
  writeFileSync(join(agentDir, "settings.json"), JSON.stringify({ packages: [root] }));
  process.env.PI_CODING_AGENT_DIR = agentDir;
  const loader = new DefaultResourceLoader({ cwd: process.cwd(), agentDir });
  await loader.reload();
  clearAgentDiscoveryCache();
  const { skills, diagnostics } = loader.getSkills();
  const { agents, agentDiagnostics } = discoverAgents(process.cwd(), "user");
  answers.push({
    skills: skills.map((it) => [relative(root, it.filePath), it.name, !it.disableModelInvocation]),
    agents: agents.filter((it) => it.source === "package").map((it) => it.name),
    refused: [...diagnostics, ...(agentDiagnostics ?? [])].map((it) => relative(root, it.path ?? it.filePath)),
  });
}
process.stdout.write(JSON.stringify(answers), () => process.exit(0));
