/** Numbers as text. Credits are bigints of millionths, and never pass through a float. */
import { timestampDate, type Timestamp } from "@bufbuild/protobuf/wkt";
import type { Language } from "../language";

const MILLION = 1_000_000n;
// English and Korean group digits alike.
const grouped = new Intl.NumberFormat("en");

export function formatCount(count: bigint | number): string {
  return grouped.format(count);
}

export function formatCredits(microcredits: bigint): string {
  if (microcredits < 0n) return `-${formatCredits(-microcredits)}`;
  const fraction = (microcredits % MILLION).toString().padStart(6, "0").replace(/0+$/, "");
  return formatCount(microcredits / MILLION) + (fraction && `.${fraction}`);
}

/** Undefined unless the text is an amount with at most six decimals. A comma may only set off thousands. */
export function parseCredits(text: string): bigint | undefined {
  const match = /^(?=.*\d)(\d{0,13}|[1-9]\d{0,2}(?:,\d{3}){1,4})(?:\.(\d{0,6}))?$/.exec(text.trim());
  if (!match) return undefined;
  const [, whole = "", fraction = ""] = match;
  const amount = BigInt(whole.replaceAll(",", "") + fraction.padEnd(6, "0"));
  return amount <= MILLION ** 3n ? amount : undefined;
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

export function formatDuration(seconds: number, language: Language): string {
  const [unit, size] =
    seconds < 1
      ? ["millisecond", 0.001]
      : seconds < 90
        ? ["second", 1]
        : seconds < 5400
          ? ["minute", 60]
          : ["hour", 3600];
  const maximumFractionDigits = seconds / size < 10 ? 1 : 0;
  return (seconds / size).toLocaleString(language, { style: "unit", unit, maximumFractionDigits });
}

export function formatTime(time: Timestamp | undefined, language: Language): string {
  return time ? timestampDate(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" }) : "";
}
