// The BullMQ peer's worker: a job a row. It saves what comes next in the job after every step.
// Usage: node worker.js REDIS_PORT PROVIDER_URL IN_FLIGHT TOOLS prompt|workflow INSTRUCTION

import { Worker } from "bullmq";
import { Pool } from "undici";

/** @typedef {{ id: string, function: { arguments: string } }} ToolCall */
/** @typedef {{ role: string, content: string, tool_calls?: ToolCall[] }} Message */
/** @typedef {{ choices: { message: Message }[] }} Completion */

const [port, provider, inFlight, toolsText, shape, instruction] = process.argv.slice(2);
const tools = toolsText === "[]" ? undefined : JSON.parse(toolsText);
const url = new URL(`${provider}/chat/completions`);
const concurrency = Number(inFlight);
// Several small pools, because a pool looks through its connections for an idle one on every call.
const POOL_SIZE = 100;
const pools = Array.from({ length: Math.ceil(concurrency / POOL_SIZE) }, () => new Pool(url.origin));
const headers = { "content-type": "application/json" };
let calls = 0;

/** @param {Message[]} messages */
async function ask(messages) {
  const body = JSON.stringify({ model: "stand-in", messages, tools, max_completion_tokens: 1000 });
  const response = await pools[calls++ % pools.length].request({ path: url.pathname, method: "POST", headers, body });
  if (response.statusCode !== 200) {
    throw new Error(`${response.statusCode}: ${await response.body.text()}`);
  }
  return /** @type {Completion} */ (await response.body.json()).choices[0].message;
}

/** Making a formatter takes far longer than using one. @type {Record<string, Intl.DateTimeFormat>} */
const clocks = {};

/** @param {ToolCall} call */
function tellTime(call) {
  const timeZone = JSON.parse(call.function.arguments).timezone;
  clocks[timeZone] ??= new Intl.DateTimeFormat("en", { timeZone, dateStyle: "full", timeStyle: "long" });
  return { role: "tool", tool_call_id: call.id, content: clocks[timeZone].format() };
}

/** @param {import("bullmq").Job<string | Message[]>} job */
async function answer(job) {
  /** @type {Message[]} */
  const messages = typeof job.data === "string" ? [{ role: "user", content: job.data }] : job.data;
  for (;;) {
    const asked = messages[messages.length - 1].tool_calls;
    if (asked?.length) {
      messages.push(...asked.map(tellTime));
    } else {
      const message = await ask(messages);
      if (!message.tool_calls?.length) return message.content;
      messages.push(message);
    }
    await job.updateData(messages);
  }
}

/** @param {import("bullmq").Job<string | { review: string, answer: string, verbs: string[] }>} job */
async function followWorkflow(job) {
  if (typeof job.data === "string") {
    const { content } = await ask([{ role: "user", content: job.data }]);
    const verbs = [content < "8" ? "Thank" : "Apologise", "Shorten", "Translate", "Check"];
    await job.updateData({ review: job.data.slice(instruction.length), answer: content, verbs });
  }
  while (typeof job.data !== "string") {
    const { review, answer, verbs } = job.data;
    const { content } = await ask([{ role: "user", content: `${verbs[0]}: ${answer} ${review}` }]);
    if (verbs.length === 1) return content;
    await job.updateData({ review, answer: content, verbs: verbs.slice(1) });
  }
}

/** @type {import("bullmq").Processor} */
const processor = shape === "workflow" ? followWorkflow : answer;
const connection = { host: "127.0.0.1", port: Number(port) };
new Worker("rows", processor, { connection, concurrency }).on("error", console.error);
