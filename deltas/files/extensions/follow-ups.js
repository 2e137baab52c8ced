// The messages with which a stop hook starts the model again. They are a loop, and have the limits of /loop.
import { setTimeout as sleep } from "node:timers/promises";
import { tell } from "./host.js";
import { withMessage } from "./runs.js";
import { limitsOf } from "./schedule.js";

/** @import { Answer, Hook } from "./hooks.js" */
/** @import { Context, Pi } from "./host.js" */

const ENTRY = "pstack-follow-up";
const DEFAULT_LOOP_LIMIT = 5;

export class FollowUps {
  /** @type {Map<Hook, number>} Each hook's follow-ups since the user last typed. */
  #counts = new Map();
  #rounds = 0;
  #aborter = new AbortController();
  /** @type {string[]} The plugins whose follow-up is due or running. */
  plugins = [];

  /** @param {Pi} pi */
  constructor(pi) {
    this.pi = pi;
    pi.on("input", ({ source }) => {
      if (source === "extension") return;
      this.stop();
      [this.#counts, this.#rounds, this.#aborter] = [new Map(), 0, new AbortController()];
    });
    pi.on("session_tree", () => this.stop());
  }

  /** Drops the follow-up that is due, and allows none until the user types again. */
  stop() {
    this.#aborter.abort();
    this.plugins = [];
  }

  /** @param {Hook} hook */
  countOf(hook) {
    return this.#counts.get(hook) ?? 0;
  }

  /**
   * Returns the message that the stop hooks ask for, if the limits allow another.
   * @param {Context} ctx
   * @param {[Hook, Answer][]} answers
   */
  next(ctx, answers) {
    this.plugins = [];
    const asking = answers.filter(([, { followup_message: text }]) => typeof text === "string" && text.trim());
    if (asking.length === 0 || this.#aborter.signal.aborted) return undefined;
    const { rounds } = limitsOf(this.pi);
    const allowed = asking.filter(([hook]) => {
      const own = hook.loop_limit === null ? Number.POSITIVE_INFINITY : (hook.loop_limit ?? DEFAULT_LOOP_LIMIT);
      const spent =
        (this.#rounds >= rounds && `${rounds} rounds (pstack.loopRounds in settings.json)`) ||
        (this.countOf(hook) >= own && `${own} rounds (loop_limit in its hooks.json)`);
      if (spent)
        tell(ctx, `The loop of ${hook.plugin.name} is stopped, since it reached its limit of ${spent}.`, "warning");
      return !spent;
    });
    for (const [hook] of allowed) this.#counts.set(hook, this.countOf(hook) + 1);
    this.#rounds += allowed.length > 0 ? 1 : 0;
    this.plugins = allowed.map(([hook]) => hook.plugin.name);
    return allowed.map(([, answer]) => answer.followup_message).join("\n\n");
  }

  /** Returns whether the pause has passed with the loop still on. */
  #pause() {
    return sleep(limitsOf(this.pi).pause, true, { signal: this.#aborter.signal }).catch(() => false);
  }

  /** @param {string} content */
  async startRun(content) {
    if (!(await this.#pause())) return;
    this.pi.sendMessage({ customType: ENTRY, content, display: true }, { triggerTurn: true, deliverAs: "followUp" });
  }

  /**
   * @param {import("@earendil-works/pi-coding-agent").AgentBeforeSettleEvent} event
   * @param {string} content
   */
  async continueRun(event, content) {
    return (await this.#pause()) ? { entries: withMessage(event, ENTRY, content), continue: true } : undefined;
  }
}
