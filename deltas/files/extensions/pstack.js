// What the skills need from their host and text alone cannot give them on Pi. Each capability has a file.
import { commands } from "./commands.js";
import { compactionWarning } from "./compaction.js";
import { delegation } from "./delegation.js";
import { doctor } from "./doctor.js";
import { folders } from "./folders.js";
import { foreignParameters } from "./foreign-parameters.js";
import { tell, traitsOf } from "./host.js";
import { images } from "./images.js";
import { launches } from "./launches.js";
import { loop, loopOf } from "./loop.js";
import { modes } from "./modes.js";
import { pickup } from "./pickup.js";
import { plan } from "./plan.js";
import { questions } from "./questions.js";
import { reports } from "./reports.js";
import { roles } from "./roles.js";
import { rules } from "./rules.js";
import { setup } from "./setup.js";
import { skills } from "./skills.js";
import { status } from "./status.js";
import { powerSwitch } from "./switch.js";
import { todos } from "./todos.js";
import { worktrees } from "./worktrees.js";

/** @import { Command } from "./host.js" */

/** @param {import("./host.js").Pi} pi */
export default function pstack(pi) {
  const power = powerSwitch(pi);
  // Handlers run in this order. Plan mode refuses a call before a worktree is made for it, and outlasts /pstack off.
  const planCommand = plan(pi);
  const modeCommand = modes(power.whileOn);
  const prompt = [rules, skills, delegation, roles, folders, compactionWarning];
  const subagents = [foreignParameters, launches, worktrees, reports, pickup];
  for (const capability of [...prompt, ...subagents, todos, questions, images]) capability(power.whileOn);
  const loopCommand = loop(power.whileOn);
  const setupCommand = setup(power.whileOn);
  pi.on("session_start", power.apply);

  /** @type {(command: Command) => Command} */
  const ifOn = (command) => async (args, ctx) =>
    traitsOf(pi).off ? tell(ctx, "pstack is off. Run /pstack on first.", "error") : command(args, ctx);

  commands(pi, {
    status: async (_args, ctx) => tell(ctx, status(pi, ctx)),
    on: async (_args, ctx) => power.turn(ctx, true),
    off: async (_args, ctx) => {
      if (loopOf(ctx)) await loopCommand("stop", ctx);
      power.turn(ctx, false);
    },
    doctor: async (_args, ctx) => tell(ctx, await doctor(pi, ctx)),
    setup: setupCommand,
    mode: ifOn(modeCommand),
    plan: planCommand,
    loop: ifOn(loopCommand),
  });
}
