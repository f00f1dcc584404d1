import { zodFunction, zodResponseFormat } from "openai/helpers/zod";
import { client } from "./documented.mjs";
import { City, Place, serve, weather } from "./serving.mjs";

const { completions } = client.chat;
const tools = [zodFunction({ name: "weather", parameters: City, function: weather })];
const asking = (content) => ({ model: "assistant", messages: [{ role: "user", content }] });

await serve({
  ask: (question) => completions.runTools({ ...asking(question), tools }).finalContent(),

  stream: (question) =>
    completions.runTools({ ...asking(question), tools, stream: true }).finalContent(),

  async identify(question, picture) {
    const image = { type: "image_url", image_url: { url: `data:image/png;base64,${picture}` } };
    const { choices } = await completions.parse({
      ...asking([{ type: "text", text: question }, image]),
      response_format: zodResponseFormat(Place, "place"),
    });
    return choices[0].message.parsed.landmark;
  },
});
