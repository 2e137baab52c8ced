// How a subagent, at any depth and in any process, reaches the session that the user started. The top session listens
// on loopback, and a variable that every child inherits holds the port, a secret and what a child needs to know.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { createInterface } from "node:readline";
import { traitsOf } from "./host.js";

/** @import { Context, Pi } from "./host.js" */
/**
 * @typedef {object} Facts
 * @property {number} [port]
 * @property {string} [secret]
 * @property {string} [project] The top session's folder.
 * @property {object} [settings] The `pstack` key of the top session's settings.
 * @property {string[]} [skills] The names of the package's skills that are enabled.
 * @property {string[]} [guards] The files of the user's guards.
 */
/** @typedef {(request: any, ctx: Context, hungUp: AbortSignal) => string | Promise<string>} Answerer */

const VARIABLE = "PSTACK_TOP_SESSION";

/** @returns {Facts} */
export const topSession = () => JSON.parse(process.env[VARIABLE] ?? "{}");

/** @param {Facts} facts */
export function tellChildren(facts) {
  process.env[VARIABLE] = JSON.stringify({ ...topSession(), ...facts });
}

/**
 * The `pstack` key of Pi's settings. A child in another folder would miss the project's.
 * @param {Pi} pi
 * @returns {Record<string, unknown>}
 */
export const packageSettings = (pi) =>
  Object((traitsOf(pi).child && topSession().settings) || Object(pi.getSettings()).pstack);

/**
 * Waits for the top session's answer. The answer is empty if that session has ended, even by a crash.
 * @param {string} kind
 * @param {object} request
 * @param {AbortSignal} [signal]
 * @returns {Promise<string>}
 */
export async function callTopSession(kind, request, signal) {
  const { port, secret } = topSession();
  if (!port) return "";
  const socket = connect({ host: "127.0.0.1", port, signal }).setEncoding("utf8");
  socket.write(`${JSON.stringify({ ...request, kind, secret })}\n`);
  return socket.toArray().then(
    (chunks) => chunks.join(""),
    () => "",
  );
}

/**
 * @param {Pi} pi
 * @param {Record<string, Answerer>} answerers By the kind of request.
 */
export function answerChildren(pi, answerers) {
  const [secret, closer] = [randomUUID(), new AbortController()];

  /** @type {(socket: import("node:net").Socket, ctx: Context) => Promise<string>} */
  const answer = async (socket, ctx) => {
    const hangUp = new AbortController();
    socket.on("close", () => hangUp.abort()).on("error", () => {});
    const lines = createInterface({ input: socket }).on("error", () => {});
    const request = JSON.parse((await once(lines, "line", { signal: closer.signal }))[0]);
    if (request.secret !== secret) return "";
    return answerers[request.kind](request, ctx, AbortSignal.any([hangUp.signal, closer.signal]));
  };

  pi.on("session_start", async (_event, ctx) => {
    if (traitsOf(pi).child) return;
    delete process.env[VARIABLE];
    tellChildren({ project: ctx.cwd, settings: packageSettings(pi) });
    const server = createServer(async (socket) => socket.unref().end(await answer(socket, ctx).catch(() => "")));
    pi.on("session_shutdown", () => closer.abort());
    // With no port, children are refused what needs the top session.
    await once(server.listen({ host: "127.0.0.1", port: 0, signal: closer.signal }).unref(), "listening").catch(String);
    tellChildren({ port: Object(server.address()).port, secret });
  });
}
