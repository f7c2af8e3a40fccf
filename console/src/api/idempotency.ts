import { toBinary, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { useState } from "react";
import { newIdempotencyKey } from "./client";

export function fingerprint<M extends DescMessage>(schema: M, message: MessageShape<M>): string {
  return bytesToHex(sha256(toBinary(schema, message)));
}

/**
 * Gives a request a key that stays the same for as long as its form is on the page. So a second click, or another try
 * after a lost reply, changes nothing.
 */
export function useOnce<M extends DescMessage>(schema: M): (request: MessageShape<M>) => MessageShape<M> {
  const [form] = useState(newIdempotencyKey);
  return (request) => ({ ...request, idempotencyKey: `${form}-${fingerprint(schema, request)}` });
}
