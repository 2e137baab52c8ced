// Finds the transcript of a run that an earlier session launched. pi-subagents shows a run only to its own session.
import { existsSync, readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { callIn, optionOf } from "./calls.js";
import { transcriptsFolder } from "./folders.js";
import { withNote } from "./host.js";

/** @param {import("./host.js").Pi} pi */
export function pickup(pi) {
  pi.on("tool_result", (event, ctx) => {
    const call = callIn(event);
    const id = call && (call.id ?? optionOf(call, "runId"));
    const folder = id && ["status", "resume"].includes(String(call.action)) ? transcriptsFolder(ctx) : undefined;
    if (!folder || !existsSync(folder)) return undefined;
    const own = String(ctx.sessionManager.getSessionFile());
    const found = readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith(`${sep}session.jsonl`) && path.split(sep).at(-3)?.startsWith(String(id)))
      .filter((path) => !own.startsWith(join(folder, path.split(sep)[0])))
      .map((path) => join(folder, path));
    if (found.length === 0) return undefined;
    const advice = `Read its transcript: ${found.join(", ")}`;
    return withNote(event, `Only the session that launched this run can resume it. ${advice}`);
  });
}
