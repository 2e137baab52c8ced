// Rules that apply to every request.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { parseFrontmatter } from "@earendil-works/pi-coding-agent";
import { addSection, ROOT, textOf } from "./host.js";

/** @param {import("./host.js").Pi} pi */
export function rules(pi) {
  addSection(pi, "pstack_rules", () =>
    readdirSync(join(ROOT, "rules"))
      .sort()
      .map((name) => parseFrontmatter(textOf(join(ROOT, "rules", name))))
      .filter(({ frontmatter }) => Object(frontmatter.metadata).alwaysApply === true)
      .map(({ body }) => body)
      .join("\n\n"),
  );
}
