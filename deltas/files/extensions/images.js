// Image generation, on an image model for which the user has a credential.
import { Type } from "typebox";
import { addTool, nameOf, result, saveNew, textIn } from "./host.js";

/** @param {import("./host.js").Pi} pi */
export function images(pi) {
  addTool(pi, {
    name: "pstack_image",
    label: "Image",
    description: "The image-generation tool. It saves the picture outside the project and returns its path.",
    parameters: Type.Object({
      prompt: Type.String(),
      model: Type.Optional(Type.String({ description: "provider/id" })),
    }),
    async execute(_id, { prompt, model }, signal, _onUpdate, ctx) {
      const available = await ctx.modelRegistry.getAvailableOfType("image");
      const names = available.map(nameOf);
      if (names.length === 0) {
        throw new Error("The user has no image model. Say that /login can add one, and draw an SVG file instead.");
      }
      const painter = available[model ? names.indexOf(model) : 0];
      if (!painter) throw new Error(`${model} is no image model here. Use one of: ${names.join(", ")}.`);

      const made = await ctx.modelRegistry.generateImages(
        painter,
        { input: [{ type: "text", text: prompt }] },
        { signal },
      );
      const pictures = made.output.filter((block) => block.type === "image");
      if (made.stopReason !== "stop" || pictures.length === 0) {
        throw new Error(`${nameOf(painter)} made no picture: ${made.errorMessage ?? textIn(made.output)}`);
      }
      const paths = pictures.map(({ data, mimeType }, index) => {
        const name = `${index + 1}.${mimeType.match(/^image\/(\w+)/)?.[1] ?? "png"}`;
        return saveNew("pstack-images", name, Buffer.from(data, "base64"));
      });
      const saved = result(`Drawn by ${nameOf(painter)}. Saved as ${paths.join(", ")}`);
      return { ...saved, content: [...saved.content, ...pictures], usage: made.usage };
    },
  });
}
