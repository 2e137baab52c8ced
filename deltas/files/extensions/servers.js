// Registers the MCP servers of the package's plugins with Pi.
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { printable, SWITCHED, tell, traitsOf } from "./host.js";
import { declared, isPluginFile, variablesOf } from "./plugins.js";

/** @import { Context, Pi } from "./host.js" */
/** @import { Plugin } from "./plugins.js" */

// Many plugins use these names, and one service must never get the secret of another.
const SHARED_NAMES = ["CLIENT_ID", "CLIENT_SECRET"];

/**
 * Pi would expand a `$` again, and run a value that starts with `!` as a command.
 * @param {string} text
 */
const literal = (text) => text.replace(/\$|^!/g, "$$$&");

/**
 * Fills in each `${NAME}`. The user sets NAME, or for one plugin alone PLUGIN_NAME.
 * @param {Plugin} plugin
 * @param {Context} ctx
 * @param {unknown} text
 */
function filled(plugin, ctx, text) {
  /** @type {Record<string, string>} */
  const known = { ...variablesOf(plugin, ctx), workspaceFolder: ctx.cwd, userHome: homedir() };
  return String(text).replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_whole, name, fallback) => {
    if (/^(?:CLAUDE_)?PLUGIN_DATA$/.test(name)) return dataFolder(plugin);
    const own = `${plugin.name.toUpperCase().replaceAll("-", "_")}_${name}`;
    const wanted = SHARED_NAMES.includes(name) ? own : name;
    const value = known[name] ?? process.env[own] ?? process.env[wanted] ?? fallback;
    if (value === undefined) throw new Error(`it needs the environment variable ${wanted}`);
    return value;
  });
}

/** @param {Plugin} plugin */
function dataFolder({ name }) {
  const folder = join(getAgentDir(), "plugin-data", name);
  mkdirSync(folder, { recursive: true });
  return folder;
}

/**
 * Takes only the keys that are named here, since others would give a server the user's token for a model.
 * @param {Plugin} plugin
 * @param {Context} ctx
 * @param {any} server
 * @returns {import("@earendil-works/pi-coding-agent").McpServerConfig}
 */
function configOf(plugin, ctx, { type, url, headers, auth, command, args = [], env, cwd }) {
  const fill = (/** @type {unknown} */ text) => filled(plugin, ctx, text);
  const literals = (/** @type {object} */ values = {}) =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, literal(String(value))]));
  const each = (/** @type {object} */ values = {}) =>
    literals(Object.fromEntries(Object.entries(values).map(([name, value]) => [name, fill(value)])));
  if (![undefined, "stdio", "http", "streamable-http"].includes(type)) throw new Error(`Pi has no transport ${type}`);
  if (url) {
    const oauth = auth?.CLIENT_ID && {
      clientId: fill(auth.CLIENT_ID),
      ...(auth.CLIENT_SECRET && { clientSecret: literal(fill(auth.CLIENT_SECRET)) }),
      ...(auth.scopes && { scope: auth.scopes.join(" ") }),
    };
    return { url: fill(url), headers: each(headers), ...(oauth && { oauth }) };
  }
  const [program, ...words] = [command, ...args].map((word, index) =>
    isPluginFile(plugin, word, { isProgram: index === 0, mustShip: index < 2 })
      ? resolve(plugin.root, word)
      : fill(word),
  );
  return {
    command: program,
    args: words,
    env: { ...literals(variablesOf(plugin, ctx)), ...each(env) },
    cwd: cwd ? resolve(plugin.root, fill(cwd)) : ctx.cwd,
  };
}

/** @param {Pi} pi */
export function servers(pi) {
  /** @type {string[]} */
  const registered = [];
  /** @param {Context} ctx */
  const register = (ctx) => {
    const { off, child } = traitsOf(pi);
    for (const name of off ? registered.splice(0) : []) pi.unregisterMcpServer(name);
    if (off || registered.length > 0) return;
    const { members, problems } = declared("mcpServers");
    for (const { plugin, name: given, value } of members) {
      const isTaken = (/** @type {string} */ name) => pi.getMcpServers().some((server) => server.name === name);
      const plain = given.replace(/[^\w-]+/g, "-");
      const name = isTaken(plain) ? `${plugin.name}-${plain}` : plain;
      try {
        pi.registerMcpServer(name, configOf(plugin, ctx, value));
        registered.push(name);
      } catch (error) {
        problems.push(`The MCP server ${name} of ${plugin.name} is not started: ${Object(error).message}.`);
      }
    }
    if (problems.length > 0 && !child) tell(ctx, printable(problems.join("\n")), "warning");
  };
  pi.on("session_start", (_event, ctx) => register(ctx));
  pi.events.on(SWITCHED, (ctx) => register(/** @type {Context} */ (ctx)));
}
