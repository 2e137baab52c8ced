// Has pi-subagents load guards into every descendant, whatever its agent: the user's own, and plan mode's.
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { callIn, isReadOnly, launchesOf, ourAgent } from "./calls.js";
import { ROOT, toolNamed, traitsOf } from "./host.js";
import { tellChildren, topSession } from "./top-session.js";
import { guardFiles } from "./user-guards.js";

/** @import { Context, Pi } from "./host.js" */

/**
 * A package cannot import pi-subagents by name.
 * @param {Pi} pi
 * @returns {Promise<{registerRequiredChildExtensions(request: object): {dispose(): void}}>}
 */
async function subagentsApi(pi) {
  const from = String(toolNamed(pi, "subagent")?.sourceInfo.path);
  return import(pathToFileURL(createRequire(from).resolve("pi-subagents/required-child-extensions")).href);
}

/**
 * @param {Pi} pi
 * @returns {(ctx: Context) => Promise<void>} To be called when plan mode starts or ends.
 */
export function childGuards(pi) {
  /** @type {{dispose(): void} | undefined} */
  let registration;
  /** @type {unknown} */
  let failure;
  const release = () => {
    registration?.dispose();
    [registration, failure] = [undefined, undefined];
  };
  /** @param {Context} ctx */
  const update = async (ctx) => {
    const { child, readOnly: planning = false } = traitsOf(pi);
    if (child) return;
    const names = [planning && "plan-guard", topSession().guards?.length && "user-guards"].filter(Boolean);
    if (names.length === 0) return release();
    try {
      const api = await subagentsApi(pi);
      release();
      registration = api.registerRequiredChildExtensions({
        sessionId: ctx.sessionManager.getSessionId(),
        extensions: names.map((name) => ({ id: `pstack-${name}`, path: join(ROOT, "extensions", `${name}.js`) })),
        requireForAllRunners: planning,
      });
    } catch (error) {
      failure = error;
    }
  };

  // A session has one registration. This event follows `session_start`, where another extension would make its own.
  pi.on("resources_discover", (_event, ctx) => {
    if (!traitsOf(pi).child) tellChildren({ guards: guardFiles(ctx) });
    return update(ctx);
  });
  pi.on("session_shutdown", release);

  pi.on("tool_call", (event) => {
    const call = callIn(event);
    if (!call || call.action || !failure) return undefined;
    const children = launchesOf(call);
    if (traitsOf(pi).readOnly && !children.every(isReadOnly)) {
      return { block: true, reason: `Plan mode cannot guard this child (${failure}). Use pstack-reader.` };
    }
    // The package's agents load the user's guards themselves, and so does any async child.
    if (children.length === 0 || !children.every(ourAgent)) call.async = true;
    return undefined;
  });
  return update;
}
