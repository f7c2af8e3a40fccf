/** The real `rowcall serve`, on a free port and in a folder of its own. */
import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { createClient, type Interceptor } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import * as proto from "../../src/gen/rowcall/v1/rowcall_pb";

const binary = resolve(process.env.ROWCALL_BINARY ?? join(import.meta.dirname, "../../../target/debug/rowcall"));

const configFor = (providerUrl: string) => `
allow_addresses = ["127.0.0.1"]

[providers.test]
kind = "openai"
base_url = "${providerUrl}"

[models.small]
provider = "test"
name = "small"

[models.large]
provider = "test"
name = "large"
credits_per_million_input_tokens = 2.5
credits_per_million_output_tokens = 10
`;

export class Server {
  /** An administrator's. */
  key = "rc_console_test";
  url = "http://127.0.0.1:0";
  private process?: ChildProcess;

  constructor(
    public folder: string,
    private providerUrl: string,
    moreConfig: string,
  ) {
    mkdirSync(folder, { recursive: true });
    this.write("rowcall.toml", configFor(providerUrl) + moreConfig.replaceAll("PROVIDER_URL", providerUrl));
  }

  /** Without the developer's environment, whose keys would set real tools up. */
  private get options() {
    return {
      cwd: this.folder,
      env: {
        PATH: process.env.PATH,
        ROWCALL_TOKEN: this.key,
        OPENAI_API_KEY: "test",
        OPENAI_BASE_URL: this.providerUrl,
      },
    };
  }

  /** After `stop`, it comes back on the same port. */
  async start() {
    const child = spawn(binary, ["serve", "--listen", new URL(this.url).host, "--data-dir", "data"], this.options);
    this.process = child;
    let log = "";
    this.url = await new Promise((found, fail) => {
      const read = (text: Buffer) => {
        const url = /Listening on (\S+)\n/.exec((log += text))?.[1];
        if (url) found(url);
      };
      child.stdout.on("data", read);
      child.stderr.on("data", read);
      child.on("error", fail).on("exit", () => fail(new Error(`rowcall serve ended: ${log}`)));
    });
  }

  async stop() {
    if (this.process?.kill("SIGKILL")) await once(this.process, "exit");
  }

  /** Gives the file's path. */
  write(name: string, content: string | Uint8Array) {
    writeFileSync(join(this.folder, name), content);
    return join(this.folder, name);
  }

  /** Runs a `rowcall` command against this server, and gives its JSON. */
  async command(...words: string[]) {
    const { stdout } = await promisify(execFile)(binary, [...words, "--json", "--server", this.url], this.options);
    return JSON.parse(stdout);
  }

  get api() {
    const withKey: Interceptor = (next) => (request) => {
      request.header.set("authorization", `Bearer ${this.key}`);
      return next(request);
    };
    const transport = createGrpcWebTransport({ baseUrl: this.url, interceptors: [withKey] });
    return {
      datasets: createClient(proto.DatasetService, transport),
      runs: createClient(proto.RunService, transport),
      spaces: createClient(proto.SpaceService, transport),
      vectorStores: createClient(proto.VectorStoreService, transport),
      workflows: createClient(proto.WorkflowService, transport),
    };
  }
}
