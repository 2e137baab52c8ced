// What the skills need from their host and text alone cannot give them on Pi. Each capability has a file.
import { charts } from "./charts.js";
import { commands } from "./commands.js";
import { compaction } from "./compaction.js";
import { contextMeter } from "./context-meter.js";
import { delegation } from "./delegation.js";
import { doctor } from "./doctor.js";
import { folders } from "./folders.js";
import { foreignParameters } from "./foreign-parameters.js";
import { Hooks } from "./hooks.js";
import { declare, tell, traitsOf } from "./host.js";
import { images } from "./images.js";
import { launches } from "./launches.js";
import { loops } from "./loops.js";
import { modes } from "./modes.js";
import { askForChild } from "./permission.js";
import { pickup } from "./pickup.js";
import { plan } from "./plan.js";
import { playbooks } from "./playbooks.js";
import { prompts } from "./plugins.js";
import { projectInstall } from "./project-install.js";
import { questions } from "./questions.js";
import { reports } from "./reports.js";
import { roles } from "./roles.js";
import { rules } from "./rules.js";
import { servers } from "./servers.js";
import { sessionHooks } from "./session-hooks.js";
import { setup } from "./setup.js";
import { skills } from "./skills.js";
import { status } from "./status.js";
import { powerSwitch } from "./switch.js";
import { todos } from "./todos.js";
import { toolHooks } from "./tool-hooks.js";
import { answerChildren } from "./top-session.js";
import { worktrees } from "./worktrees.js";

/** @import { Command } from "./host.js" */

/** @param {import("./host.js").Pi} pi */
export default function pstack(pi) {
  // A child in a worktree can find a second copy of the package there.
  if (traitsOf(pi).loaded) return;
  declare(pi, () => ({ loaded: true }));

  // Handlers run in this order. Plan mode refuses a call before a worktree is made for it, and outlasts /pstack off.
  const power = powerSwitch(pi);
  const loop = loops(power.whileOn);
  answerChildren(pi, { ...loop.answerers, ask: askForChild });
  projectInstall(pi);
  // A hook may change a call, so every guard comes after the hooks.
  const hooks = new Hooks(power.whileOn);
  toolHooks(power.whileOn, hooks);
  const planCommand = plan(pi, (ctx) => loop.stop(ctx, "plan mode began", ({ watch }) => watch));
  const modeCommand = modes(power.whileOn);
  const prompt = [rules, skills, delegation, roles, folders, compaction, contextMeter];
  const subagents = [foreignParameters, launches, worktrees, reports, pickup];
  for (const capability of [...prompt, ...subagents, todos, questions, images, playbooks, prompts, servers])
    capability(power.whileOn);
  const chartCommand = charts(power.whileOn);
  const setupCommand = setup(power.whileOn);
  // A run has ended only if nothing above continues it.
  sessionHooks(power.whileOn, hooks, loop.followUps);
  pi.on("session_start", power.apply);

  /** @type {(command: Command) => Command} */
  const ifOn = (command) => async (args, ctx) =>
    traitsOf(pi).off ? tell(ctx, "pstack is off. Run /pstack on first.", "error") : command(args, ctx);

  commands(pi, {
    status: async (_args, ctx) => tell(ctx, status(pi, ctx, loop.list())),
    on: async (args, ctx) => power.turn(ctx, true, args),
    off: async (args, ctx) => {
      power.turn(ctx, false, args);
      loop.stop(ctx, "the user turned pstack off");
    },
    doctor: async (_args, ctx) => tell(ctx, await doctor(pi, ctx)),
    setup: setupCommand,
    mode: ifOn(modeCommand),
    plan: planCommand,
    loop: ifOn(loop.command),
    visualize: ifOn(chartCommand),
  });
}
