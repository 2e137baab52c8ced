// When a loop's next round is due: after its interval, on its watcher's event, or, with neither, after a pause.
import { milliseconds } from "./interval.js";
import { packageSettings } from "./top-session.js";
import { backOff, Watcher } from "./watcher.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {import("./interval.js").Settings & {typed?: boolean}} Settings `typed` if the user gave the interval. */

const DEFAULT_LIMITS = { loopRounds: 50, loopPauseSeconds: 5 };
// A shorter interval that the model chose is no better than none.
const SLOW_INTERVAL_MS = 60_000;

/** @param {Pi} pi */
export function limitsOf(pi) {
  const limits = { ...DEFAULT_LIMITS, ...packageSettings(pi) };
  for (const name of /** @type {const} */ (["loopRounds", "loopPauseSeconds"])) {
    if (typeof limits[name] !== "number" || !(limits[name] > 0)) {
      throw new Error(`No loop was started: pstack.${name} in settings.json must be a number above 0.`);
    }
  }
  return { rounds: limits.loopRounds, pause: limits.loopPauseSeconds * 1000 };
}

/** @param {Settings} settings */
export function describe({ prompt, every, watch }) {
  const when = [every && `every ${every}`, watch && `on \`${watch}\``].filter(Boolean).join(" and ");
  return `${when || "after each turn"}: ${prompt}`;
}

export class Schedule {
  #lastRound = Date.now();
  /** Rounds in a row in which the model has called no tool, this one included. */
  #idleRounds = 0;
  /** @type {number | undefined} */
  #idleSince;

  /**
   * @param {Pi} pi
   * @param {Context} ctx
   * @param {Settings} settings
   */
  constructor(pi, ctx, settings) {
    this.settings = settings;
    this.limits = limitsOf(pi);
    this.interval = settings.every ? milliseconds(settings.every) : undefined;
    this.watcher = settings.watch ? new Watcher(pi, ctx, settings.watch, settings.match) : undefined;
    /** Whether the interval paces the loop well enough to need no pause and no limit. */
    this.isPaced = this.interval !== undefined && (settings.typed || this.interval >= SLOW_INTERVAL_MS);
  }

  /** Notes that the model called a tool in this round. */
  noteWork() {
    this.#idleRounds = 0;
  }

  get #isTime() {
    return this.interval !== undefined && Date.now() >= this.#lastRound + this.interval;
  }

  /** Whether the round that is due counts towards the limit. */
  get isCounted() {
    return !(this.isPaced && this.#isTime);
  }

  /** To be asked while the model is idle. */
  isDue() {
    this.#idleSince ??= Date.now();
    this.watcher?.arm();
    if (!this.isCounted) return true;
    const idle = Date.now() - this.#idleSince;
    if (idle < this.limits.pause) return false;
    if (this.watcher?.hasEvents || this.#isTime) return true;
    return !this.interval && !this.watcher && idle >= backOff(this.#idleRounds);
  }

  /** Begins a round, and returns what the watcher has seen since the last one. */
  async begin() {
    this.#idleRounds += 1;
    this.#idleSince = undefined;
    this.#lastRound = Date.now();
    return (await this.watcher?.take()) ?? "";
  }
}
