// How templates, CEL and JavaScript name a node, and the same texts after it is renamed.

import { tidy } from "./yaml";

export type Language = "template" | "path" | "cel" | "javascript";

const WORD = String.raw`[\p{L}_$][\p{L}\p{M}\p{N}_$]*`;
const QUOTED = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const isWord = (name: string): boolean => new RegExp(`^${WORD}$`, "u").test(name);

export function writePath([head = "", ...keys]: string[], language: Language): string {
  const isCode = language === "cel" || language === "javascript";
  const isPlain = (name: string): boolean => (isCode ? isWord(name) : !/[.[]/.test(name));
  const odd = language === "cel" ? `\`${head}\`` : `nodes[${JSON.stringify(head)}]`;
  return (
    (isPlain(head) ? head : odd) + keys.map((key) => (isPlain(key) ? `.${key}` : `[${JSON.stringify(key)}]`)).join("")
  );
}

function inPath(path: string, old: string, name: string, bareToo: boolean): string {
  const [, before, head = "", rest = ""] = /^(\s*)([^.[]*?)(\s*(?:[.[].*)?)$/s.exec(path)!;
  return tidy(head) === old && (bareToo || rest.trim()) ? `${before}${name}${rest}` : path;
}

function inCel(code: string, old: string, name: string): string {
  const token = new RegExp(
    `[rR]"[^"]*"|[rR]'[^']*'|${QUOTED}|(\\.\\s*|\\d)?(?:\`([^\`]*)\`|(${WORD}))(\\s*\\()?`,
    "gu",
  );
  return code.replace(token, (all, dot?: string, ticked?: string, word?: string, call?: string) =>
    !dot && !call && tidy(ticked ?? word ?? "") === old ? writePath([name], "cel") : all,
  );
}

function inJavaScript(code: string, old: string, name: string): string {
  const declared = new RegExp(`\\b(?:const|let|var|function)\\s+(${WORD})|(${WORD})\\)?\\s*=>`, "gu");
  const isShadowed = [...code.matchAll(declared)].some((match) => (match[1] ?? match[2]) === old);
  const indexed = `\\b(nodes|globalThis)(?:\\[(${QUOTED})\\]|\\.(${WORD}))`;
  const token = new RegExp(`${indexed}|${QUOTED}|//.*|/\\*[^]*?\\*/|(\`[^\`]*\`)|((?<!\\.)\\.|\\d)?(${WORD})`, "gu");
  type Part = string | undefined;
  return code.replace(
    token,
    (all, root: Part, key: Part, field: Part, text: Part, dot: Part, word: Part, at: number) => {
      if (root) return (key?.slice(1, -1) ?? field) === old ? `${root}[${JSON.stringify(name)}]` : all;
      if (text) return text.replace(/\$\{([^}]*)\}/g, (_, inner: string) => `\${${inJavaScript(inner, old, name)}}`);
      const isKey = /[{,]\s*$/.test(code.slice(0, at)) && /^\s*:/.test(code.slice(at + all.length));
      return word === old && !dot && !isKey && !isShadowed ? writePath([name], "javascript") : all;
    },
  );
}

/** Without `bareToo`, a template's `{{old}}` stays, since there it is a column or plain text. */
export function renamed(text: string, language: Language, old: string, name: string, bareToo: boolean): string {
  if (language === "cel") return inCel(text, old, name);
  if (language === "javascript") return inJavaScript(text, old, name);
  if (language === "path" && !text.includes("{{")) return inPath(text, old, name, true);
  return text.replace(/(?<!\\)\{\{([^{}\n]+)\}\}/g, (_, path: string) => `{{${inPath(path, old, name, bareToo)}}}`);
}
