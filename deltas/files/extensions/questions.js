// Questions with a picker, under the name that the skills use.
import { Type } from "typebox";
import { addTool, result, traitsOf } from "./host.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {{prompt: string, options: string[], allow_multiple?: boolean}} Question */

const OTHER = "Something else…";
const DONE = "Done";

/**
 * The user's picks, or undefined if they dismissed the question. Pi's picker takes one at a time.
 * @param {Context} ctx
 * @param {Question} question
 * @param {AbortSignal | undefined} signal
 */
async function ask(ctx, { prompt, options, allow_multiple: several }, signal) {
  const offered = [...options];
  const picked = new Set();
  for (;;) {
    const rows = offered.map(
      (text, index) => `${several ? `[${picked.has(text) ? "x" : " "}] ` : ""}${index + 1}. ${text}`,
    );
    const row = await ctx.ui.select(prompt, [...rows, OTHER, ...(several ? [DONE] : [])], { signal });
    if (row === undefined) return undefined;
    if (row === DONE) return offered.filter((text) => picked.has(text));
    const text =
      row === OTHER ? await ctx.ui.input(prompt, undefined, { signal }) : (offered[rows.indexOf(row)] ?? row);
    if (!text) continue;
    if (!several) return [text];
    if (!offered.includes(text)) offered.push(text);
    if (!picked.delete(text)) picked.add(text);
  }
}

/** @param {Pi} pi */
export function questions(pi) {
  addTool(pi, {
    name: "AskQuestion",
    label: "Question",
    description: "Ask the user to choose among options. They can also type an answer of their own.",
    parameters: Type.Object({
      questions: Type.Array(
        Type.Object({
          prompt: Type.String(),
          options: Type.Array(Type.String()),
          allow_multiple: Type.Optional(Type.Boolean()),
        }),
        { minItems: 1 },
      ),
    }),
    executionMode: "sequential",
    async execute(_id, { questions }, signal, _onUpdate, ctx) {
      if (!ctx.hasUI) {
        const instead = traitsOf(pi).child
          ? "Ask your parent with `contact_supervisor`, or choose and say what you assumed."
          : "Ask in your reply with numbered options and end your turn, or choose and say what you assumed.";
        return result(`Nobody was asked: this session has no picker. ${instead}`);
      }
      const answers = [];
      for (const question of questions) {
        const picks = await ask(ctx, question, signal);
        answers.push(`${question.prompt}\n${picks ? `Answer: ${JSON.stringify(picks)}` : "Dismissed with no answer."}`);
        if (!picks) break;
      }
      return result(answers.join("\n\n"));
    },
  });
}
