// An image model that draws one pixel.
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const model = { type: "image", id: "brush", name: "Brush", api: "brushes", input: ["text"], output: ["image"] };

async function generateImages(_model, { input }) {
  return input[0].text === "A teapot"
    ? { stopReason: "stop", output: [{ type: "image", mimeType: "image/png", data: PIXEL }] }
    : { stopReason: "error", output: [], errorMessage: "It draws only teapots." };
}

export default function painter(pi) {
  pi.registerProvider("studio", {
    apiKey: "unused",
    models: [{ ...model, baseUrl: "http://127.0.0.1", cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }],
    images: { brushes: { generateImages } },
  });
}
