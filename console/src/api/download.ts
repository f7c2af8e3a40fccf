/** Downloads. A blob's URL has the console's origin, so no blob gets a type that a browser would open as a page. */
import type { DownloadFileResponse } from "./client";

/** Each part becomes a blob as it comes, which the browser may keep on disk. */
export async function collect(
  parts: AsyncIterable<DownloadFileResponse>,
  onBytes?: (bytes: number) => void,
): Promise<Blob> {
  const blobs: Blob[] = [];
  let bytes = 0;
  for await (const { data } of parts) {
    blobs.push(new Blob([data as Uint8Array<ArrayBuffer>]));
    bytes += data.length;
    onBytes?.(bytes);
  }
  return new Blob(blobs, { type: "application/octet-stream" });
}

export function saveAs(name: string, content: Blob | string): void {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
