/** What an error means to the console: whether to try again, and what to tell the user. */
import { Code, ConnectError } from "@connectrpc/connect";
import { useCommon } from "../parts/messages";

/** The request or its reply was lost on the way, which `fetch` reports as a TypeError. */
function isUnreachable(error: unknown): boolean {
  return error instanceof ConnectError && error.cause instanceof TypeError;
}

export function isTransient(error: unknown): boolean {
  return isUnreachable(error) || hasCode(error, Code.Unavailable) || hasCode(error, Code.ResourceExhausted);
}

export function hasCode(error: unknown, code: Code): boolean {
  return error instanceof ConnectError && error.code === code;
}

export function errorText(error: unknown): string {
  if (isUnreachable(error)) return useCommon.now().unreachable;
  return ConnectError.from(error).rawMessage;
}
