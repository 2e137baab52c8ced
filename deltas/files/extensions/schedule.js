// When a loop's next round is due: after its interval, on its watcher's event, or, with neither, when a turn ends.
import { backOff, Watcher } from "./watcher.js";

/** @typedef {{prompt: string, every?: string, watch?: string, match?: string}} Settings */

/** @type {Record<string, number>} */
const UNITS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** @param {string} interval */
function milliseconds(interval) {
  const [, count, unit = ""] = interval.match(/^([\d.]+) ?([smhd]|(?:sec|second|min|minute|hour|day)s?)$/) ?? [];
  const length = Number(count) * UNITS[unit[0]];
  if (!(length >= UNITS.s))
    throw new Error(`${interval} is no interval. Write a second or more, as 30s, 5m, 2h or 1d.`);
  return length;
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
   * @param {import("./host.js").Pi} pi
   * @param {string} cwd
   * @param {Settings} settings
   */
  constructor(pi, cwd, settings) {
    this.settings = settings;
    this.interval = settings.every ? milliseconds(settings.every) : undefined;
    this.watcher = settings.watch ? new Watcher(pi, cwd, settings.watch, settings.match) : undefined;
  }

  /** Notes that the model called a tool in this round. */
  noteWork() {
    this.#idleRounds = 0;
  }

  /** To be asked while the model is idle. */
  isDue() {
    this.#idleSince ??= Date.now();
    this.watcher?.arm();
    if (this.watcher?.hasNews) return true;
    if (this.interval) return Date.now() >= this.#lastRound + this.interval;
    return !this.watcher && Date.now() >= this.#idleSince + backOff(this.#idleRounds);
  }

  /** Begins a round, and returns what the watcher has seen since the last one. */
  begin() {
    this.#idleRounds += 1;
    this.#idleSince = undefined;
    this.#lastRound = Date.now();
    return this.watcher?.take() ?? "";
  }
}
