// Runs the hooks that the package's plugins ship: the event as JSON on stdin, and the answer as JSON on stdout.
import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { VERSION } from "@earendil-works/pi-coding-agent";
import { printable, shellOf, tell, textOf, traitsOf } from "./host.js";
import { declared, isPluginFile, variablesOf } from "./plugins.js";

/** @import { Context, Pi } from "./host.js" */
/** @import { Plugin } from "./plugins.js" */
/**
 * @typedef {object} Hook
 * @property {Plugin} plugin
 * @property {string} event
 * @property {string} command
 * @property {string} [type]
 * @property {string} [matcher]
 * @property {number} [timeout]
 * @property {number | null} [loop_limit]
 * @property {boolean} [failClosed]
 */
/** @typedef {Record<string, any>} Answer */

const DEFAULT_SECONDS = 30;
const MOST_SECONDS = 600;
const MOST_BYTES = 1_000_000;
const BLOCKS = 2;
// A word of a shell command, or a redirection with its target.
const WORD = /(?:"[^"]*"|'[^']*'|[^\s"';|&<>()])+|[<>]+\s*[^\s;|&]+/g;
const ROOT_VARIABLE = /\$(?:\{(?:CURSOR_|CLAUDE_)?PLUGIN_ROOT\}|(?:CURSOR_|CLAUDE_)?PLUGIN_ROOT\b)/g;

/**
 * The command with the plugin's files named in full, and with the plugin's folder quoted, since it may hold a space.
 * @param {Hook} hook
 */
function commandOf({ plugin, command }) {
  let index = 0;
  return command.replace(WORD, (word) => {
    const place = { isProgram: index++ === 0, mustShip: true };
    if (!/^[<>]/.test(word) && isPluginFile(plugin, word.replace(/["']/g, ""), place)) return `"$PLUGIN_ROOT"/${word}`;
    return word.replace(/"[^"]*"|'[^']*'|[^"']+/g, (part) => {
      const quote = part.startsWith("'") ? "'" : "";
      return part.startsWith('"') ? part : part.replace(ROOT_VARIABLE, () => `${quote}"$PLUGIN_ROOT"${quote}`);
    });
  });
}

/**
 * A refusal, in the words of every event that can refuse.
 * @param {string} why
 */
const refusal = (why) => ({ permission: "deny", continue: false, user_message: why, agent_message: why });

export class Hooks {
  /** @type {Hook[]} */
  #hooks = [];
  /** What the sessionStart hooks have set for later hooks. */
  env = {};
  #generation = randomUUID();

  /** @param {Pi} pi */
  constructor(pi) {
    this.pi = pi;
    const { members, problems } = declared("hooks");
    for (const { plugin, name, value } of members) {
      for (const hook of Array.isArray(value) ? value : []) this.#hooks.push({ ...hook, plugin, event: name });
    }
    pi.on("session_start", (_event, ctx) => {
      if (problems.length > 0 && !traitsOf(pi).child) tell(ctx, printable(problems.join("\n")), "warning");
    });
  }

  /** @param {string[]} events */
  has(...events) {
    return this.#hooks.some(({ event }) => events.includes(event));
  }

  /** Each message to the model starts a generation. */
  nextGeneration() {
    this.#generation = randomUUID();
  }

  /**
   * Runs an event's hooks in turn, and returns each hook with its answer.
   * @param {Context} ctx
   * @param {string} event
   * @param {string} subject What a hook's matcher is tried on.
   * @param {(hook: Hook) => object} input
   */
  async run(ctx, event, subject, input) {
    /** @type {[Hook, Answer][]} */
    const answers = [];
    for (const hook of this.#hooks.filter((hook) => hook.event === event && !traitsOf(this.pi).off)) {
      try {
        if (new RegExp(hook.matcher && hook.matcher !== "*" ? hook.matcher : "").test(subject)) {
          answers.push([hook, await this.#answer(ctx, hook, input(hook))]);
        }
      } catch (error) {
        const failure = printable(`The ${event} hook of ${hook.plugin.name} failed: ${Object(error).message}`);
        if (!ctx.signal?.aborted) tell(ctx, failure, "warning");
        answers.push([hook, hook.failClosed ? refusal(failure) : {}]);
      }
    }
    return answers;
  }

  /**
   * @param {Context} ctx
   * @param {Hook} hook
   * @param {object} input
   * @returns {Promise<Answer>}
   */
  async #answer(ctx, hook, input) {
    if (hook.type && hook.type !== "command") throw new Error("only commands are run");
    const common = {
      conversation_id: ctx.sessionManager.getSessionId(),
      generation_id: this.#generation,
      model: ctx.model?.id ?? "",
      hook_event_name: hook.event,
      cursor_version: VERSION,
      workspace_roots: [ctx.cwd],
      user_email: null,
      transcript_path: ctx.sessionManager.getSessionFile() ?? null,
    };
    const env = { ...this.env, ...variablesOf(hook.plugin, ctx) };
    const { exitCode, output, errors } = await this.#execute(ctx, hook, JSON.stringify({ ...common, ...input }), env);
    if (exitCode !== 0 && exitCode !== BLOCKS) throw new Error(`exit status ${exitCode}. ${errors}`.trim());
    try {
      const answer = Object(JSON.parse(output || "{}"));
      return exitCode === 0 ? answer : { ...refusal(errors), ...answer, permission: "deny", continue: false };
    } catch {
      if (exitCode === 0) throw new Error("its output is not JSON");
      return refusal(errors || output);
    }
  }

  /**
   * Pi's shell ends a command with all its children. That shell takes no input and mixes the outputs, so files do both.
   * @param {Context} ctx
   * @param {Hook} hook
   * @param {string} input
   * @param {object} variables
   */
  async #execute(ctx, hook, input, variables) {
    const command = `exec <"$PSTACK_HOOK/input" 2>"$PSTACK_HOOK/errors"\n${commandOf(hook)}`;
    const timeout = Number(hook.timeout) > 0 ? Math.min(Number(hook.timeout), MOST_SECONDS) : DEFAULT_SECONDS;
    const folder = mkdtempSync(join(tmpdir(), "pstack-hook-"));
    /** @type {Buffer[]} */
    const chunks = [];
    let size = 0;
    const onData = (/** @type {Buffer} */ data) => {
      size += data.length;
      if (size <= MOST_BYTES) chunks.push(data);
    };
    // The hooks that are told of an interruption must still run.
    const signal = ctx.signal?.aborted ? undefined : ctx.signal;
    try {
      writeFileSync(join(folder, "input"), input);
      const env = { ...process.env, ...variables, PSTACK_HOOK: folder };
      const { exitCode } = await shellOf(this.pi)
        .exec(command, ctx.cwd, { onData, timeout, env, signal })
        .catch((error) => {
          throw /timeout/i.test(error.message) ? new Error(`it was ended at its time limit of ${timeout} s`) : error;
        });
      const errors = textOf(join(folder, "errors")).trim().slice(-2000);
      return { exitCode, output: Buffer.concat(chunks).toString().trim(), errors };
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }
}
