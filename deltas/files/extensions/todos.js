// The todo list.
import { Type } from "typebox";
import { addDisplay, addTool, lastSaved, result } from "./host.js";

/** @import { Context, Pi } from "./host.js" */
/** @typedef {{text: string, status: keyof typeof MARKS, reason?: string}} Todo */

const ENTRY = "pstack-todos";
const MARKS = { pending: " ", in_progress: ">", done: "x", skipped: "-" };
const Status = Type.Enum(["pending", "in_progress", "done", "skipped"], { type: "string" });
const reason = Type.Optional(Type.String({ description: "Why it is skipped" }));

/**
 * @param {Context} ctx
 * @returns {Todo[]}
 */
export const todosOf = (ctx) => lastSaved(ctx.sessionManager.getBranch(), ENTRY) ?? [];

/** @param {Todo} todo */
export const isOpen = (todo) => todo.status === "pending" || todo.status === "in_progress";

/** @type {(todo: Todo, index: number) => string} */
const line = (todo, index) =>
  `${index + 1}. [${MARKS[todo.status]}] ${todo.text}${todo.status === "skipped" ? ` (skipped: ${todo.reason})` : ""}`;

/** @type {(ctx: Context, isOn: boolean) => void} */
function draw(ctx, isOn) {
  const todos = isOn ? todosOf(ctx) : [];
  // Pi shows ten lines of a widget, so it starts just above the first open step.
  const first = todos.findIndex(isOpen);
  ctx.ui.setWidget(ENTRY, first < 0 ? undefined : todos.map(line).slice(Math.max(0, first - 1)));
}

/** @param {Pi} pi */
export function todos(pi) {
  const show = addDisplay(pi, draw);
  addTool(pi, {
    name: "pstack_todo",
    label: "Todo list",
    description:
      "Your todolist, which the user sees. `items` replaces it, `updates` changes steps by number, and neither " +
      "reads it. Keep a step that you skip, with a reason.",
    parameters: Type.Object(
      {
        items: Type.Optional(Type.Array(Type.Object({ text: Type.String(), status: Type.Optional(Status), reason }))),
        updates: Type.Optional(Type.Array(Type.Object({ number: Type.Integer(), status: Status, reason }))),
      },
      { additionalProperties: false },
    ),
    async execute(_id, { items, updates = [] }, _signal, _onUpdate, ctx) {
      /** @type {Todo[]} */
      const list = (items ?? todosOf(ctx)).map((item) => ({ ...item, status: item.status ?? "pending" }));
      for (const { number, ...change } of updates) {
        if (!list[number - 1]) throw new Error(`There is no step ${number}; the list has ${list.length}.`);
        Object.assign(list[number - 1], change);
      }
      const unexplained = list.findIndex((todo) => todo.status === "skipped" && !todo.reason?.trim());
      if (unexplained >= 0) throw new Error(`Step ${unexplained + 1} is skipped, so it needs a reason.`);
      if (items || updates.length > 0) pi.appendEntry(ENTRY, list);
      show(ctx);
      return result(list.map(line).join("\n") || "The list is empty.");
    },
  });

  // The summary gains the list as it then stood, so later requests keep the same prefix for the provider's cache.
  pi.on("context", ({ messages }, ctx) => {
    const branch = ctx.sessionManager.getBranch();
    const compacted = branch.findLastIndex((entry) => entry.type === "compaction");
    /** @type {Todo[]} */
    const list = lastSaved(branch.slice(0, compacted + 1), ENTRY) ?? [];
    if (list.length === 0) return undefined;
    const restated = `\n\nYour todolist (pstack_todo) at this point:\n${list.map(line).join("\n")}`;
    return {
      messages: messages.map((it) =>
        it.role === "compactionSummary" ? { ...it, summary: it.summary + restated } : it,
      ),
    };
  });
}
