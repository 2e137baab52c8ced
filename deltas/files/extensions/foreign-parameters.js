// Parameters of upstream's host. pi-subagents ignores them, and starts another child than the one that was meant.
import { callIn } from "./calls.js";

const RIGHT_FORMS = {
  readonly: 'use `agent: "pstack-reader"` for a child that cannot write, and `"pstack-worker"` for one that can',
  run_in_background: "use `async`",
  is_background: "use `async`",
  subagent_type: 'use `agent`, such as `"pstack-worker"`',
  prompt: "use `task`",
  resume: 'use `action: "resume"` with `id` and `message`',
  environment: "children run on this machine; use `worktree: true` to isolate one",
  cloud_base_branch: "use `worktree: true` with `options.baseRef`",
};

/** @param {import("./host.js").Pi} pi */
export function foreignParameters(pi) {
  pi.on("tool_call", (event) => {
    const call = callIn(event) ?? {};
    const wrong = Object.entries(RIGHT_FORMS).filter(([name]) => name in call);
    if (wrong.length === 0) return undefined;
    const advice = wrong.map(([name, form]) => `\`subagent\` has no \`${name}\`: ${form}.`);
    return { block: true, reason: ["Nothing was launched.", ...advice].join("\n") };
  });
}
