// The BullMQ peer's worker: one model call a job.
// Usage: node worker.js REDIS_PORT PROVIDER_URL IN_FLIGHT

import { Worker } from "bullmq";
import { Pool } from "undici";

/** @typedef {{ choices: { message: { content: string } }[] }} Completion */

const [port, provider, inFlight] = process.argv.slice(2);
const url = new URL(`${provider}/chat/completions`);
const concurrency = Number(inFlight);
// Several small pools, because a pool looks through its connections for an idle one on every call.
const POOL_SIZE = 100;
const pools = Array.from({ length: Math.ceil(concurrency / POOL_SIZE) }, () => new Pool(url.origin));
const headers = { "content-type": "application/json" };
let calls = 0;

/** @param {import("bullmq").Job<string>} job */
async function answer(job) {
  const messages = [{ role: "user", content: job.data }];
  const body = JSON.stringify({ model: "stand-in", messages, max_completion_tokens: 1000 });
  const response = await pools[calls++ % pools.length].request({ path: url.pathname, method: "POST", headers, body });
  if (response.statusCode !== 200) {
    throw new Error(`${response.statusCode}: ${await response.body.text()}`);
  }
  return /** @type {Completion} */ (await response.body.json()).choices[0].message.content;
}

const connection = { host: "127.0.0.1", port: Number(port) };
new Worker("rows", answer, { connection, concurrency }).on("error", console.error);
