/** A model provider in OpenAI's format, whose answers a test scripts. It also makes images. */
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAADUlEQVR4nGNwSn4NRAAHSQMhgHV9kQAAAABJRU5ErkJggg==";

export interface Call {
  path: string;
  /** The last user message. One with images is its parts as JSON. */
  prompt: string;
  system: string;
  toolResults: string[];
  body: Record<string, unknown>;
}

export type Reply = string | { status: number; message: string } | { tool: string; arguments: object };

export class Provider {
  /** Every request so far. */
  calls: Call[] = [];
  answer: (call: Call) => Reply | Promise<Reply> = ({ prompt }) => `Re: ${prompt}`;
  url = "";

  private server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request).catch(() => "")) || "{}");
    const said = (role: string): string[] =>
      (body.messages ?? [])
        .filter((message: { role: string }) => message.role === role)
        .map(({ content }: { content: unknown }) => (typeof content === "string" ? content : JSON.stringify(content)));
    const path = request.url ?? "";
    const call = {
      path,
      body,
      prompt: said("user").at(-1) ?? "",
      system: said("system").join(),
      toolResults: said("tool"),
    };
    this.calls.push(call);
    const [status, reply] = await this.reply(call);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });

  private async reply(call: Call): Promise<[number, object]> {
    if (call.path.endsWith("/images/generations")) return [200, { data: [{ b64_json: PNG }] }];
    if (call.path.endsWith("/embeddings")) {
      const data = [call.body.input].flat().map((input, index) => ({ index, embedding: [1, String(input).length, 2] }));
      return [200, { data, usage: { prompt_tokens: 5 } }];
    }
    if (!call.path.endsWith("/chat/completions")) return [200, { path: call.path }];
    const reply = await this.answer(call);
    const choice = (message: object, finish_reason: string): [number, object] => [
      200,
      {
        choices: [{ message: { role: "assistant", ...message }, finish_reason }],
        usage: { prompt_tokens: 20, completion_tokens: 5 },
      },
    ];
    if (typeof reply === "string") return choice({ content: reply }, "stop");
    if ("status" in reply) return [reply.status, { error: { message: reply.message } }];
    const called = { name: reply.tool, arguments: JSON.stringify(reply.arguments) };
    return choice(
      { tool_calls: [{ id: `call_${this.calls.length}`, type: "function", function: called }] },
      "tool_calls",
    );
  }

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  stop() {
    this.server.close().closeAllConnections();
  }
}
