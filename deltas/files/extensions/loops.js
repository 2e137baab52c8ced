// /loop, and every loop that the user can see and stop: the session's own, its hooks' and its subagents'.
import { FollowUps } from "./follow-ups.js";
import { printable, tell, traitsOf } from "./host.js";
import { parseLoop, USAGE } from "./interval.js";
import { Loop } from "./loop.js";
import { submit } from "./runs.js";
import { describe } from "./schedule.js";

/** @import { Command, Context, Pi } from "./host.js" */
/** @import { Settings } from "./schedule.js" */
/** @import { Answerer } from "./top-session.js" */

const FILLER_WORDS = "(?:\\s+(?:all|it|now|please|the|this|loops?))*[.!?]?$";
const STOP = new RegExp(`^-*(?:stop|off|cancel|end|quit|exit|kill|abort|halt|clear|done)${FILLER_WORDS}`, "i");
const STATUS = new RegExp(`^-*(?:status|list|ls|show|info|help|h|)${FILLER_WORDS}`, "i");
const OF_A_HOOK = { prompt: "" };
// /new clears the screen and loads the extension anew, so the next session gives the notice.
const NOTICE = Symbol.for("pi-pstack.ended-loops");
const shared = /** @type {{[NOTICE]?: string}} */ (globalThis);

/** @param {string[]} ended */
const endedNotice = (ended) => ended.map((line) => `Stopped ${line}`).join("\n");

/** @param {Pi} pi */
export function loops(pi) {
  const own = new Loop(pi);
  const followUps = new FollowUps(pi);
  /** @type {Map<Settings, (reason: string) => void>} Each child's loop, and how to end it. */
  const children = new Map();

  /** @param {(settings: Settings) => unknown} [chosen] */
  const list = (chosen = () => true) => [
    ...[own.schedule?.settings, ...children.keys()]
      .filter((settings) => settings !== undefined)
      .filter(chosen)
      .map((settings) => `${children.has(settings) ? "a subagent's" : "the"} loop ${printable(describe(settings))}`),
    ...followUps.plugins.filter(() => chosen(OF_A_HOOK)).map((name) => `the loop of ${name}`),
  ];

  /**
   * Stops loops, tells the user which, and returns whether there were any.
   * @param {Context} ctx
   * @param {string} reason
   * @param {(settings: Settings) => unknown} [chosen]
   */
  const stop = (ctx, reason, chosen = () => true) => {
    const ended = list(chosen);
    // A model that is in the middle of a round might start its loop again.
    if (own.schedule && chosen(own.schedule.settings)) {
      if (ctx.isIdle()) own.stop(ctx);
      else own.stopAndBlockRestart(ctx, reason);
    }
    if (chosen(OF_A_HOOK)) followUps.stop();
    for (const [settings, end] of children) if (chosen(settings)) end(reason);
    if (ended.length > 0) tell(ctx, endedNotice(ended), "warning");
    return ended.length > 0;
  };

  pi.on("session_shutdown", ({ reason }, ctx) => {
    const notice = traitsOf(pi).child ? "" : endedNotice(list());
    own.halt();
    followUps.stop();
    // While Pi stays open a child may finish its round and report. With no answer, a child stops at once.
    if (reason !== "quit") for (const end of children.values()) end("the user left or reloaded the session");
    if (!notice) return;
    if (reason !== "quit") shared[NOTICE] = notice;
    else if (ctx.mode === "tui") process.once("exit", () => console.error(notice));
    else tell(ctx, notice, "warning");
  });
  pi.on("session_start", (_event, ctx) => {
    if (shared[NOTICE] && !traitsOf(pi).child) tell(ctx, shared[NOTICE], "warning");
    shared[NOTICE] = undefined;
  });

  /** @type {Record<string, Answerer>} */
  const answerers = {
    mayLoop: () => (traitsOf(pi).off ? "" : "yes"),
    // The child waits on this answer for as long as its loop runs.
    loop: (settings, _ctx, hungUp) =>
      new Promise((end) => {
        children.set(settings, end);
        hungUp.addEventListener("abort", () => end(""));
      }).finally(() => children.delete(settings)),
    tell({ notice }, ctx) {
      tell(ctx, printable(notice), "warning");
      return "";
    },
  };

  /** @type {Command} */
  const command = async (args, ctx) => {
    if (STOP.test(args)) return stop(ctx, "the user stopped it") ? undefined : tell(ctx, "No loop is running.");
    if (STATUS.test(args)) {
      const running = list().map((line) => `Running: ${line}`);
      return tell(ctx, `${running.join("\n") || "No loop is running."}\n${USAGE}`);
    }
    const settings = parseLoop(args);
    const { limits, isPaced } = await own.start(ctx, { ...settings, typed: true });
    own.resetLimit();
    const looping = `Looping ${describe(settings)}`;
    const limit = `It pauses at least ${limits.pause / 1000} s between rounds, and stops after ${limits.rounds}. `;
    tell(
      ctx,
      `${looping}\n${isPaced && !settings.watch ? "" : limit}/loop stop ends it, as does interrupting a round.`,
    );
    if (!settings.watch) await submit(pi, ctx, settings.prompt);
    else if (!ctx.hasUI) await submit(pi, ctx, `${looping}\nEnd your turn to wait for the first event.`);
  };
  return { command, list, stop, answerers, followUps };
}
