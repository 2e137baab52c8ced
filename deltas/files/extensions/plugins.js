// The plugins that a port adds to the package: what each declares in its folder under plugins/, and their commands.
import { existsSync, readdirSync } from "node:fs";
import { join, resolve, sep } from "node:path";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { ROOT, textOf } from "./host.js";

/** @typedef {{name: string, root: string}} Plugin */

const SCRIPT = /^(?:\.\.?\/[^$*?]+|(?![/~-])[^\s$*?=:]+\.(?:sh|bash|[cm]?[jt]s|py|rb|pl))$/;
const RELATIVE = /^[\w.-]+\/[^$]+$/;

/** @type {(folder: string, recursive?: boolean) => string[]} */
export const namesIn = (folder, recursive = false) =>
  existsSync(folder) ? readdirSync(folder, { recursive, encoding: "utf8" }).sort() : [];

/**
 * Each event or server that a plugin declares under `key`, and what could not be read.
 * @param {"hooks" | "mcpServers"} key
 */
export function declared(key) {
  /** @type {{members: {plugin: Plugin, name: string, value: any}[], problems: string[]}} */
  const found = { members: [], problems: [] };
  const [folder, file] = key === "hooks" ? ["hooks", /^hooks(\.\d+)?\.json$/] : ["", /^mcp(\.\d+)?\.json$/];
  for (const plugin of namesIn(join(ROOT, "plugins")).map((name) => ({ name, root: join(ROOT, "plugins", name) }))) {
    const manifest = join(plugin.root, "plugin.json");
    try {
      const files = namesIn(join(plugin.root, folder)).filter((name) => file.test(name));
      const blocks = files.map((name) => JSON.parse(textOf(join(plugin.root, folder, name))));
      const inline = [JSON.parse(textOf(manifest) || "{}")[key] ?? []].flat().filter((it) => typeof it !== "string");
      for (const [name, value] of [...blocks, ...inline].flatMap((block) => Object.entries(block[key] ?? block))) {
        found.members.push({ plugin, name, value });
      }
    } catch (error) {
      found.problems.push(`The ${key} of ${plugin.name} cannot be read: ${Object(error).message}`);
    }
  }
  return found;
}

/**
 * The names under which hosts tell a plugin's program where the plugin, the project and the session are.
 * @param {Plugin} plugin
 * @param {import("./host.js").Context} ctx
 */
export const variablesOf = ({ root }, { cwd, sessionManager }) => ({
  PLUGIN_ROOT: root,
  CURSOR_PLUGIN_ROOT: root,
  CLAUDE_PLUGIN_ROOT: root,
  CURSOR_PROJECT_DIR: cwd,
  CLAUDE_PROJECT_DIR: cwd,
  CURSOR_TRANSCRIPT_PATH: sessionManager.getSessionFile() ?? "",
  CURSOR_VERSION: VERSION,
});

/**
 * Whether a word of a command names a file of the plugin. Commands run in the project, which could have a script at
 * the same path, so a script that the plugin lacks is an error.
 * @param {Plugin} plugin
 * @param {string} word
 * @param {{isProgram: boolean, mustShip: boolean}} place
 */
export function isPluginFile({ root }, word, { isProgram, mustShip }) {
  const isScript = SCRIPT.test(word) || (isProgram && RELATIVE.test(word));
  const path = resolve(root, word);
  if ((isScript || RELATIVE.test(word)) && path.startsWith(root + sep) && existsSync(path)) return true;
  if (isScript && mustShip) throw new Error(`${word} is not in the package`);
  return false;
}

/** @param {import("./host.js").Pi} pi */
export function prompts(pi) {
  const files = namesIn(join(ROOT, "prompts"), true).filter((name) => name.endsWith(".md"));
  pi.on("resources_discover", () => ({ promptPaths: files.map((name) => join(ROOT, "prompts", name)) }));
}
