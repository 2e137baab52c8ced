// pi-subagents and Pi look for a child's agent and skills from the child's folder. After `pi install -l`, a worktree or
// any other folder has neither, so the top session passes both on.
import { basename, delimiter, dirname, join } from "node:path";
import { isOurs, ROOT, traitsOf } from "./host.js";
import { installOf } from "./scope.js";
import { tellChildren, topSession } from "./top-session.js";

const AGENT_FOLDERS = "PI_SUBAGENT_EXTRA_AGENT_DIRS";

/** @param {import("./host.js").Pi} pi */
export function projectInstall(pi) {
  pi.on("session_start", () => {
    if (traitsOf(pi).child || installOf(pi) === "user") return;
    const skills = pi.getCommands().filter(({ source, sourceInfo }) => source === "skill" && isOurs(sourceInfo.path));
    tellChildren({ skills: skills.map(({ sourceInfo }) => basename(dirname(sourceInfo.path))) });
    const before = process.env[AGENT_FOLDERS] ?? "";
    if (before.split(delimiter).includes(join(ROOT, "agents"))) return;
    process.env[AGENT_FOLDERS] = [join(ROOT, "agents"), before].filter(Boolean).join(delimiter);
    pi.on("session_shutdown", () => {
      process.env[AGENT_FOLDERS] = before;
    });
  });

  pi.on("resources_discover", () => {
    const loaded = pi.getCommands().map(({ name }) => name);
    const missing = (topSession().skills ?? []).filter((name) => !loaded.includes(`skill:${name}`));
    return { skillPaths: missing.map((name) => join(ROOT, "skills", name)) };
  });
}
