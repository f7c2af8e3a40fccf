/**
 * Uploads. A browser cannot stream a request, so all of a call's messages go as one body. That body only refers to
 * the file, which the browser reads as it sends.
 */
import { create, toBinary, type DescMessage, type MessageInitShape, type MessageShape } from "@bufbuild/protobuf";
import type { DescMethodClientStreaming, DescMethodUnary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { api, createTransport, DatasetService, FileService, type Dataset, type TableFileSchema } from "./client";
import { UploadDatasetRequestSchema, UploadFileRequestSchema, type RowSchema } from "./client";

const PART_BYTES = 2 ** 20;
export const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
export const DOCUMENT = /\.(pdf|pptx|docx|xlsx|xlsm|csv|tsv|txt|md|markdown)$/i;

export type ReadOptions = MessageInitShape<typeof TableFileSchema>;

export interface Watcher {
  signal?: AbortSignal;
  /** From 0 to 1. */
  onProgress?: (share: number) => void;
}

function frame(...parts: BlobPart[]): Blob {
  const body = new Blob(parts);
  const header = new DataView(new ArrayBuffer(5));
  header.setUint32(1, body.size);
  return new Blob([header, body]);
}

function messageFrame<M extends DescMessage>(schema: M, message: MessageInitShape<M>): Blob {
  return frame(toBinary(schema, create(schema, message)));
}

function dataFrames(fieldNumber: number, file: Blob): Blob[] {
  return Array.from({ length: Math.ceil(file.size / PART_BYTES) }, (_, index) => {
    const part = file.slice(index * PART_BYTES, (index + 1) * PART_BYTES);
    return frame(new BinaryWriter().tag(fieldNumber, WireType.LengthDelimited).uint32(part.size).finish(), part);
  });
}

/** Unlike `fetch`, XMLHttpRequest tells how much it has sent. */
function post(url: string, headers: Headers, body: Blob, { signal, onProgress }: Watcher): Promise<Response> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.responseType = "blob";
    headers.forEach((value, name) => request.setRequestHeader(name, value));
    request.upload.onprogress = (event) => onProgress?.(event.loaded / body.size);
    request.onerror = () => reject(new TypeError("the upload was cut off"));
    request.onabort = () => reject(new DOMException("the upload was cancelled", "AbortError"));
    request.onload = () => {
      const lines = [...request.getAllResponseHeaders().matchAll(/^(.+?): (.*)$/gm)];
      const replyHeaders = lines.map(([, name = "", value = ""]): [string, string] => [name, value]);
      resolve(new Response(request.response as Blob, { status: request.status, headers: replyHeaders }));
    };
    signal?.addEventListener("abort", () => request.abort());
    request.send(body);
  });
}

async function send<I extends DescMessage, O extends DescMessage>(
  method: DescMethodClientStreaming<I, O>,
  frames: Blob[],
  watcher: Watcher,
): Promise<MessageShape<O>> {
  const transport = createTransport((url, init) =>
    post(url as string, new Headers(init?.headers), new Blob(frames), watcher),
  );
  const unary = { ...method, methodKind: "unary" } as DescMethodUnary<I, O>;
  return (await transport.unary(unary, watcher.signal, undefined, undefined, create(method.input))).message;
}

type Part = MessageInitShape<typeof UploadDatasetRequestSchema>["part"];
const partFrame = (part: Part): Blob => messageFrame(UploadDatasetRequestSchema, { part });

function sendDataset(frames: Blob[], watcher: Watcher): Promise<Dataset> {
  return send(DatasetService.method.uploadDataset, [...frames, partFrame({ case: "end", value: {} })], watcher);
}

/** The server reads the table, as `options` say or as it detects. */
export function uploadTable(file: File, options: ReadOptions = {}, watcher: Watcher = {}): Promise<Dataset> {
  const header = partFrame({ case: "header", value: { name: file.name, file: options } });
  return sendDataset([header, ...dataFrames(UploadDatasetRequestSchema.field.data.number, file)], watcher);
}

/** Gives the file's hash. A file that the space has is not sent again. */
async function uploadFile(file: File, watcher: Watcher): Promise<string> {
  const hasher = sha256.create();
  for (let start = 0; start < file.size; start += PART_BYTES) {
    watcher.signal?.throwIfAborted();
    hasher.update(new Uint8Array(await file.slice(start, start + PART_BYTES).arrayBuffer()));
  }
  const hash = bytesToHex(hasher.digest());
  if ((await api.files.findMissingFiles({ sha256: [hash] })).sha256.length > 0) {
    const header = messageFrame(UploadFileRequestSchema, { sha256: hash });
    const data = dataFrames(UploadFileRequestSchema.field.data.number, file);
    await send(FileService.method.uploadFile, [header, ...data], watcher);
  }
  return hash;
}

function dataUrl(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error!);
    reader.readAsDataURL(file);
  });
}

/** In composed Unicode, since macOS decomposes Hangul. A dropped file has the `path` of its folder. */
export function pathOf(file: File & { path?: string }): string {
  return (file.path ?? file.name).replace(/^\.?\//, "").normalize();
}

/**
 * Makes a dataset as the command makes one of a folder: a row for each file, with the columns `file` and `name`.
 * With `attach`, the files are also in the rows, for a prompt that lists `file` under `files`.
 */
export async function uploadDocuments(files: File[], attach: boolean, watcher: Watcher = {}): Promise<Dataset> {
  const sorted = files.toSorted((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1));
  const first = pathOf(sorted[0]!);
  const top = first.slice(0, first.indexOf("/") + 1);
  const folder = files.every((file) => pathOf(file).startsWith(top)) ? top : "";
  const name =
    [...(folder || first)].slice(-60).join("") + (!folder && files.length > 1 ? ` +${files.length - 1}` : "");
  const frames = [partFrame({ case: "header", value: { name, columns: ["file", "name"] } })];
  for (const [index, file] of sorted.entries()) {
    const row: MessageInitShape<typeof RowSchema> = {
      cells: [pathOf(file).slice(folder.length), file.name.normalize()],
    };
    if (attach) row.files = [{ cell: 0, dataUrl: await dataUrl(file) }];
    if (!IMAGE.test(file.name)) {
      const onProgress = (share: number): void => watcher.onProgress?.((index + share) / files.length);
      row.documents = [{ cell: 0, sha256: await uploadFile(file, { ...watcher, onProgress }) }];
    }
    frames.push(partFrame({ case: "rows", value: { rows: [row] } }));
    watcher.onProgress?.((index + 1) / files.length);
  }
  return sendDataset(frames, { signal: watcher.signal });
}
