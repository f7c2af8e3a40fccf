// The BullMQ peer's client: adds a job a row in bulk, then writes the answers in input order as they finish.
// Usage: node client.js REDIS_PORT INSTRUCTION INPUT OUTPUT

import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

import { Queue } from "bullmq";
import { parse } from "csv-parse";
import { stringify } from "csv-stringify/sync";
import { Redis } from "ioredis";

const BATCH = 1000;
const POLL_MS = 10;

const [port, instruction, input, output] = process.argv.slice(2);
const connection = { host: "127.0.0.1", port: Number(port) };
const queue = new Queue("rows", { connection });
const redis = new Redis(connection);

/** @typedef {{ rows: Record<string, string>[], keys: string[] }} Batch */

/** @param {Batch["rows"]} rows */
async function add(rows) {
  const jobs = await queue.addBulk(rows.map((row) => ({ name: "row", data: instruction + row.review })));
  return { rows, keys: jobs.map((job) => queue.toKey(String(job.id))) };
}

async function addAll() {
  const batches = [];
  let rows = [];
  for await (const row of createReadStream(input).pipe(parse({ columns: true }))) {
    if (rows.push(row) === BATCH) {
      batches.push(await add(rows));
      rows = [];
    }
  }
  return rows.length > 0 ? [...batches, await add(rows)] : batches;
}

/** @param {string} key */
async function waitForAnswer(key) {
  for (;;) {
    const [answer, failure] = await redis.hmget(key, "returnvalue", "failedReason");
    if (failure) throw new Error(`${key} failed: ${failure}`);
    if (answer) return answer;
    await sleep(POLL_MS);
  }
}

/**
 * Reads answers straight from the jobs' hashes, a batch at a time, which spares an event or a `Job` for each row.
 * @param {Batch[]} batches
 */
async function* answered(batches) {
  for (const [number, { rows, keys }] of batches.entries()) {
    await waitForAnswer(keys[keys.length - 1]);
    const replies = await redis.pipeline(keys.map((key) => ["hget", key, "returnvalue"])).exec();
    for (const [index, row] of rows.entries()) {
      row.output_response = JSON.parse(String(replies?.[index][1] ?? (await waitForAnswer(keys[index]))));
      row.output_response_status = "ok";
    }
    yield stringify(rows, { header: number === 0 });
  }
}

await pipeline(answered(await addAll()), createWriteStream(output));
await Promise.all([queue.close(), redis.quit()]);
