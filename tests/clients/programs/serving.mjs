// Lets a test drive a library through standard input and output, with one JSON value a line.
import { createInterface } from "node:readline";
import { z } from "zod";

export const City = z.object({ city: z.string() });
export const Place = z.object({ landmark: z.string() });

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const tell = (news) => console.log(JSON.stringify(news));

export async function weather({ city }) {
  tell({ weather: city });
  return JSON.parse((await lines.next()).value);
}

export async function serve(verbs) {
  for await (const line of lines) {
    const [verb, ...values] = JSON.parse(line);
    try {
      tell({ answer: await verbs[verb](...values) });
    } catch (error) {
      tell({ error: error.message });
    }
  }
}
