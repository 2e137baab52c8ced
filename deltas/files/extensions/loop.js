// A session's one loop: a prompt that comes back until it is stopped or reaches its limit.
import { setTimeout as sleep } from "node:timers/promises";
import { Type } from "typebox";
import { addTool, lastSaved, printable, result, tell, traitsOf } from "./host.js";
import { shortForm } from "./interval.js";
import { holdOpen, isEnding, POLL_MS, withMessage } from "./runs.js";
import { describe, Schedule } from "./schedule.js";
import { callTopSession } from "./top-session.js";

/** @import { Context, Pi } from "./host.js" */
/** @import { Settings } from "./schedule.js" */

const ENTRY = "pstack-loop";
const RELOAD_MS = 1000;
const REMINDER = "Call pstack_loop to change the timing, or to stop when done or stuck.";
const WRAP_UP = "Start no other loop. Say so, report where the work stands, and end your turn.";

/** @type {(settings: Settings, events?: string) => {customType: string, content: string, display: boolean}} */
const round = (settings, events = "") => ({
  customType: ENTRY,
  content: [`/loop ${describe(settings)}`, REMINDER, events].join("\n").trim(),
  display: true,
});

/** @type {(reason: string, settings: Settings) => string} */
const stoppedSince = (reason, settings) => `is stopped, since ${reason}. It ran ${describe(settings)}`;

export class Loop {
  /** @type {Schedule | undefined} */
  schedule;
  /** Counted since the user last typed, so that the model gains none by starting its loop again. */
  #rounds = 0;
  /** @type {string | undefined} Why the model may not start a loop. */
  #restartRefusal;
  /** @type {string | undefined} An ending that the model has not heard of. */
  #unreportedStop;
  #aborter = new AbortController();

  /** @param {Pi} pi */
  constructor(pi) {
    this.pi = pi;
    this.#addTool();
    pi.on("resources_discover", ({ reason }, ctx) => void this.#offerToResume(ctx, reason).catch(String));
    pi.on("tool_execution_start", () => this.schedule?.noteWork());
    pi.on("input", ({ source }) => {
      if (source !== "extension" && !traitsOf(pi).child) this.resetLimit();
    });
    pi.on("agent_before_settle", (event, ctx) => (ctx.hasUI || !isEnding(event) ? undefined : this.#wait(event, ctx)));
    pi.on("agent_settled", ({ aborted }, ctx) => {
      if (aborted || !ctx.hasUI) this.stop(ctx, "its run was cut short");
    });
  }

  /** The user is there, so the limit starts again. */
  resetLimit() {
    [this.#rounds, this.#restartRefusal] = [0, undefined];
  }

  /**
   * Starts a loop in place of the last one, which goes on if the new loop is refused.
   * @param {Context} ctx
   * @param {Settings} settings
   */
  async start(ctx, settings) {
    const next = new Schedule(this.pi, ctx, settings);
    const { child } = traitsOf(this.pi);
    if (child && !(await callTopSession("mayLoop", {}))) {
      throw new Error("No loop was started, since the user's session has ended or has pstack off.");
    }
    await next.watcher?.approve();
    const last = this.schedule && describe(this.schedule.settings);
    if (last && last !== describe(settings) && !child) tell(ctx, `A new loop replaces the loop ${last}`, "warning");
    this.halt();
    this.schedule = next;
    this.#save(ctx);
    next.watcher?.arm();
    const { signal } = this.#aborter;
    if (child)
      void callTopSession("loop", settings, signal).then((why) => signal.aborted || this.#stopForTopSession(ctx, why));
    if (!ctx.hasUI) return next;
    const timer = setInterval(() => void this.#tick(ctx, next), POLL_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
    return next;
  }

  /** Ends the loop in this process. The session keeps its record, so that a resume can offer the loop again. */
  halt() {
    this.#aborter.abort();
    this.#aborter = new AbortController();
    this.schedule?.watcher?.stop();
    this.schedule = undefined;
  }

  /**
   * @param {Context} ctx
   * @param {string} [reason] To tell the user.
   */
  stop(ctx, reason) {
    if (!this.schedule) return;
    if (reason && !traitsOf(this.pi).child) {
      tell(ctx, `The loop ${stoppedSince(reason, this.schedule.settings)}`, "warning");
    }
    this.halt();
    this.#save(ctx);
  }

  /**
   * Stops the loop, and refuses the model a new loop until the user types again.
   * @param {Context} ctx
   * @param {string} reason
   */
  stopAndBlockRestart(ctx, reason) {
    if (!this.schedule) return;
    this.#restartRefusal = `The loop is stopped, since ${reason}.`;
    this.#unreportedStop = this.#restartRefusal;
    this.stop(ctx);
  }

  /** @param {Context} ctx */
  #save(ctx) {
    this.pi.appendEntry(ENTRY, { session: ctx.sessionManager.getSessionId(), settings: this.schedule?.settings });
    ctx.ui.setStatus(ENTRY, this.schedule && "loop");
  }

  /**
   * @param {Context} ctx
   * @param {string} reason Why the top session ended this child's loop. Empty if that session itself has ended.
   */
  #stopForTopSession(ctx, reason) {
    this.stopAndBlockRestart(ctx, reason || "the user's session has ended");
    if (!reason) ctx.abort();
  }

  /**
   * Stops a loop that has used its rounds, or whose watch command was refused.
   * @param {Context} ctx
   * @param {Schedule} schedule
   */
  #stopIfExhausted(ctx, { limits, watcher, settings }) {
    const spent = `it reached its limit of ${limits.rounds} rounds (pstack.loopRounds in settings.json)`;
    const refused = watcher?.refusal && `its watch command cannot run (${watcher.refusal})`;
    const reason = this.#rounds >= limits.rounds ? spent : refused;
    if (!reason || !this.schedule) return;
    const notice = stoppedSince(reason, settings);
    if (traitsOf(this.pi).child) void callTopSession("tell", { notice: `A subagent's loop ${notice}` });
    else tell(ctx, `The loop ${notice}`, "warning");
    this.stopAndBlockRestart(ctx, reason);
  }

  /** @param {Schedule} schedule */
  #begin(schedule) {
    if (schedule.isCounted) this.#rounds += 1;
    return schedule.begin();
  }

  /**
   * @param {Context} ctx
   * @param {Schedule} schedule
   */
  async #tick(ctx, schedule) {
    if (!ctx.isIdle()) return;
    this.#stopIfExhausted(ctx, schedule);
    if (this.schedule !== schedule || !schedule.isDue()) return;
    const events = await this.#begin(schedule);
    if (this.schedule === schedule) this.pi.sendMessage(round(schedule.settings, events), { triggerTurn: true });
  }

  /**
   * Without a UI the session ends with its run, so the run waits for the next round.
   * @param {import("@earendil-works/pi-coding-agent").AgentBeforeSettleEvent} event
   * @param {Context} ctx
   */
  async #wait(event, ctx) {
    if (this.schedule) this.#stopIfExhausted(ctx, this.schedule);
    const held = this.schedule;
    if (held) {
      const isOver = () => this.schedule !== held || Boolean(held.watcher?.refusal) || held.isDue();
      await holdOpen(this.pi, ctx, round(held.settings), isOver);
      this.#stopIfExhausted(ctx, held);
    }
    const unreportedStop = this.#unreportedStop;
    this.#unreportedStop = undefined;
    // A parent hears of the ending only through its child's report.
    if (unreportedStop && (held || traitsOf(this.pi).child)) {
      return { entries: withMessage(event, ENTRY, `${unreportedStop} ${WRAP_UP}`), continue: true };
    }
    const events = held && this.schedule === held && (await this.#begin(held));
    return events ? { entries: withMessage(event, ENTRY, events) } : undefined;
  }

  /**
   * Asks whether to start the loop that this session had when it ended.
   * A fork inherits its parent's entries, and must not run the same loop beside it.
   * @param {Context} ctx
   * @param {string} reason
   */
  async #offerToResume(ctx, reason) {
    const { session, settings } = lastSaved(ctx.sessionManager.getEntries(), ENTRY) ?? {};
    if (!settings || session !== ctx.sessionManager.getSessionId() || !ctx.hasUI) return;
    const question = "This session had a loop when it ended. Start the loop again?";
    const { signal } = this.#aborter;
    // /reload ends by putting the editor over any dialog.
    if (reason === "reload") await sleep(RELOAD_MS);
    const wanted = await ctx.ui.confirm(question, printable(describe(settings)), { signal });
    if (signal.aborted) return;
    if (!wanted) return this.#save(ctx);
    await this.start(ctx, settings).then(
      () => tell(ctx, `This session's loop goes on, ${describe(settings)}\n/loop stop ends it.`),
      (error) => tell(ctx, error.message, "error"),
    );
  }

  #addTool() {
    addTool(this.pi, {
      name: "pstack_loop",
      label: "Loop",
      description:
        "This is `/loop`. After your turn ends, `prompt` comes back to you until you call this with `stop`. `every` " +
        "is an interval or fallback heartbeat. `watch` (dynamic mode) is a shell command that runs meanwhile: each " +
        "line that it prints wakes you, as does its exit, after which it is rearmed. With neither, you go on after a " +
        "pause, for a limited number of rounds. A call replaces the last.",
      parameters: Type.Object({
        prompt: Type.Optional(Type.String({ description: "What to do each time, and when to stop" })),
        every: Type.Optional(Type.String({ description: "Such as 30s, 5m or 2h" })),
        watch: Type.Optional(Type.String()),
        match: Type.Optional(Type.String({ description: "A regex. Only such lines of `watch` wake you" })),
        stop: Type.Optional(Type.Boolean()),
      }),
      executionMode: "sequential",
      execute: async (_id, { stop, prompt = this.schedule?.settings.prompt, every, watch, match }, _s, _u, ctx) => {
        if (stop) {
          this.stop(ctx);
          return result("The loop is stopped.");
        }
        if (this.#restartRefusal) throw new Error(`${this.#restartRefusal} ${WRAP_UP}`);
        if (!prompt) throw new Error("A loop needs a prompt.");
        const { settings } = await this.start(ctx, { prompt, every: every && shortForm(every), watch, match });
        return result(`Looping ${describe(settings)}\nEnd your turn to wait.`);
      },
    });
  }
}
