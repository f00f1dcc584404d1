import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { model } from "./documented.mjs";
import { City, Place, serve, weather } from "./serving.mjs";

const tools = { weather: tool({ inputSchema: City, execute: weather }) };
const usual = { model, tools, stopWhen: stepCountIs(10) };

await serve({
  ask: async (prompt) => (await generateText({ ...usual, prompt })).text,

  async stream(prompt) {
    const result = streamText({ ...usual, prompt });
    for await (const part of result.fullStream) {
      if (part.type === "error") throw part.error;
    }
    return result.text;
  },

  async identify(question, picture) {
    const content = [
      { type: "text", text: question },
      { type: "file", mediaType: "image/png", data: picture },
    ];
    const messages = [{ role: "user", content }];
    const { output } = await generateText({ model, messages, output: Output.object({ schema: Place }) });
    return output.landmark;
  },
});
