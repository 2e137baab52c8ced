// Whether a choice is for this project or for the user, and which file keeps the choice.
import { join } from "node:path";
import { CONFIG_DIR_NAME, getAgentDir } from "@earendil-works/pi-coding-agent";
import { isOurs, traitsOf } from "./host.js";
import { topSession } from "./top-session.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {"project" | "user"} Scope */

/**
 * How the package is installed: for a project, for the user, or with `pi -e`.
 * @param {Pi} pi
 */
export const installOf = (pi) =>
  pi.getCommands().find(({ source, sourceInfo }) => source === "extension" && isOurs(sourceInfo.path))?.sourceInfo
    .scope;

/**
 * Takes `--project` or `--user` off a command's arguments. Without either, a choice goes where the package is installed.
 * @param {Pi} pi
 * @param {string} args
 * @returns {{scope: Scope, rest: string}}
 */
export function scopeIn(pi, args) {
  const [flag = "", name = installOf(pi)] = args.match(/(?<!\S)--(project|user)(?!\S)/) ?? [];
  return { scope: name === "project" ? "project" : "user", rest: args.replace(flag, "").trim() };
}

/**
 * A child follows the project of its top session, also from a worktree.
 * @param {Pi} pi
 * @param {Context} ctx
 * @param {Scope} scope
 * @param {string} name
 */
export function fileFor(pi, ctx, scope, name) {
  const project = (traitsOf(pi).child && topSession().project) || ctx.cwd;
  return scope === "project" ? join(project, CONFIG_DIR_NAME, name) : join(getAgentDir(), name);
}
