// A gateway's worker: sends the prompts in turn to each conversation, eight at a time, and prints each answer.
// usage: conversation-worker.js JSON, with { ids, prompts }
import { createCage } from "runcage";

const { ids, prompts } = JSON.parse(process.argv[2]);
const cage = await createCage({ profile: "tools", scope: "off", maxConcurrent: 8 });
async function work() {
  for (let id = ids.shift(); id; id = ids.shift()) {
    const talk = await cage.conversation({ id });
    for (const prompt of prompts) console.log(JSON.stringify({ id, answer: (await talk.send({ prompt })).answer }));
  }
}
await Promise.all(Array.from({ length: 8 }, work));
await cage.close();
