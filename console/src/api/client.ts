/** Clients of the public API, over gRPC-Web to the server that sent this page. */
import { Code, ConnectError, createClient, type Interceptor, type Transport } from "@connectrpc/connect";
import { createGrpcWebTransport } from "@connectrpc/connect-web";
import * as proto from "../gen/rowcall/v1/rowcall_pb";
import { signOut, useSession } from "./session";

export * from "../gen/rowcall/v1/rowcall_pb";

const withSession: Interceptor = (next) => async (request) => {
  const { key, space } = useSession.getState();
  if (key) request.header.set("authorization", `Bearer ${key}`);
  if (space && !request.header.has("rowcall-space")) request.header.set("rowcall-space", space);
  try {
    return await next(request);
  } catch (error) {
    const isRefused = ConnectError.from(error).code === Code.Unauthenticated;
    if (isRefused && key && key === useSession.getState().key) signOut(true);
    throw error;
  }
};

export function createTransport(fetch?: typeof globalThis.fetch): Transport {
  return createGrpcWebTransport({ baseUrl: new URL(".", location.href).href, interceptors: [withSession], fetch });
}

const transport = createTransport();

export const api = {
  datasets: createClient(proto.DatasetService, transport),
  files: createClient(proto.FileService, transport),
  runs: createClient(proto.RunService, transport),
  spaces: createClient(proto.SpaceService, transport),
  vectorStores: createClient(proto.VectorStoreService, transport),
  workflows: createClient(proto.WorkflowService, transport),
};

/** Not `crypto.randomUUID`, which plain http lacks. */
export function newIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
