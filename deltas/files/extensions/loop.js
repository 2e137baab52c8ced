// /loop: a prompt that comes back until it is stopped. A session has one loop at a time.
import { Type } from "typebox";
import { addTool, lastSaved, result, tell, traitsOf } from "./host.js";
import { holdOpen, isEnding, POLL_MS, submit, withMessage } from "./runs.js";
import { describe, Schedule } from "./schedule.js";

/** @import { Command, Context, Pi } from "./host.js" */
/** @import { Settings } from "./schedule.js" */

const ENTRY = "pstack-loop";
const USAGE = "Use /loop [5m] [on `COMMAND`] PROMPT, or /loop stop.";
const REMINDER = "Call pstack_loop to change the timing, or to stop when done or stuck.";
const INTERVAL = /[\d.]+(?:[a-z]+| (?:sec|second|min|minute|hour|day)s?)/.source;
const ARGUMENTS = new RegExp(`^(?:(?:every\\s+)?(${INTERVAL})(?:\\s+|$))?(?:on\\s+\`([^\`]+)\`\\s*)?(.*)$`, "s");

/**
 * A fork inherits its parent's entries, and must not run the same loop beside it.
 * @param {Context} ctx
 * @returns {Settings | undefined}
 */
export function loopOf(ctx) {
  const saved = lastSaved(ctx.sessionManager.getEntries(), ENTRY);
  return saved?.session === ctx.sessionManager.getSessionId() ? saved.settings : undefined;
}

/** @type {(settings: Settings, news?: string) => {customType: string, content: string, display: boolean}} */
const round = (settings, news = "") => ({
  customType: ENTRY,
  content: [`/loop ${describe(settings)}`, REMINDER, news].join("\n").trim(),
  display: true,
});

/**
 * @param {Pi} pi
 * @returns {Command}
 */
export function loop(pi) {
  /** @type {Schedule | undefined} */
  let schedule;
  /** @type {NodeJS.Timeout | undefined} */
  let timer;

  const halt = () => {
    clearInterval(timer);
    schedule?.watcher?.stop();
    schedule = undefined;
  };
  /** @type {(ctx: Context, settings?: Settings) => void} */
  const set = (ctx, settings) => {
    const next = settings && new Schedule(pi, ctx.cwd, settings);
    halt();
    schedule = next;
    pi.appendEntry(ENTRY, { session: ctx.sessionManager.getSessionId(), settings });
    ctx.ui.setStatus(ENTRY, next && "loop");
    next?.watcher?.arm();
    if (!next || !ctx.hasUI) return;
    timer = setInterval(() => {
      if (ctx.isIdle() && next.isDue()) pi.sendMessage(round(next.settings, next.begin()), { triggerTurn: true });
    }, POLL_MS);
  };

  addTool(pi, {
    name: "pstack_loop",
    label: "Loop",
    description:
      "This is `/loop`. After your turn ends, `prompt` comes back to you until you call this with `stop`. `every` is " +
      "an interval or fallback heartbeat. `watch` (dynamic mode) is a shell command that runs meanwhile: each line " +
      "that it prints wakes you, as does its exit, after which it is rearmed. With neither, you go on at once. " +
      "A call replaces the last.",
    parameters: Type.Object({
      prompt: Type.Optional(Type.String({ description: "What to do each time, and when to stop" })),
      every: Type.Optional(Type.String({ description: "Such as 30s, 5m or 2h" })),
      watch: Type.Optional(Type.String()),
      match: Type.Optional(Type.String({ description: "A regex. Only such lines of `watch` wake you" })),
      stop: Type.Optional(Type.Boolean()),
    }),
    async execute(_id, { stop, prompt = schedule?.settings.prompt, ...timing }, _signal, _onUpdate, ctx) {
      if (stop) {
        set(ctx);
        return result("The loop is stopped.");
      }
      if (!prompt) throw new Error("A loop needs a prompt.");
      if (timing.watch && !pi.getActiveTools().includes("bash"))
        throw new Error("This session has no shell to watch with.");
      set(ctx, { prompt, ...timing });
      return result(`Looping ${describe({ prompt, ...timing })}\nEnd your turn to wait.`);
    },
  });

  pi.on("session_start", (_event, ctx) => {
    const settings = loopOf(ctx);
    if (!settings || !ctx.hasUI || traitsOf(pi).off) return;
    set(ctx, settings);
    tell(ctx, `This session's loop goes on, ${describe(settings)}\n/loop stop ends it.`);
  });
  pi.on("session_shutdown", halt);
  pi.on("tool_execution_start", () => schedule?.noteWork());
  pi.on("agent_settled", ({ aborted }, ctx) => {
    if (!schedule || (ctx.hasUI && !aborted)) return;
    set(ctx);
    tell(ctx, "The loop is stopped, since its run was cut short.");
  });

  // Without a UI the session ends with its run, so the run waits for the next round.
  pi.on("agent_before_settle", async (event, ctx) => {
    const held = schedule;
    if (!held || ctx.hasUI || !isEnding(event)) return undefined;
    await holdOpen(pi, ctx, round(held.settings), () => schedule !== held || held.isDue());
    const news = held.begin();
    return news ? { entries: withMessage(event, ENTRY, news) } : undefined;
  });

  return async (args, ctx) => {
    if (args === "stop" || args === "off") {
      const running = schedule ?? loopOf(ctx);
      if (running) set(ctx);
      return tell(ctx, running ? "The loop is stopped." : "No loop is running.");
    }
    if (!args) return tell(ctx, schedule ? `Looping ${describe(schedule.settings)}` : `No loop is running. ${USAGE}`);
    const [, every, watch, prompt] = args.match(ARGUMENTS) ?? [];
    if (!prompt) throw new Error(`A loop needs a prompt. ${USAGE}`);
    set(ctx, { prompt, every, watch });
    const looping = `Looping ${describe({ prompt, every, watch })}`;
    tell(ctx, `${looping}\n/loop stop ends it, and so does interrupting a round.`);
    if (!watch) await submit(pi, ctx, prompt);
    else if (!ctx.hasUI) await submit(pi, ctx, `${looping}\nEnd your turn to wait for the first event.`);
  };
}
