// How templates, CEL and JavaScript name a node or a key, and the same texts after it is renamed.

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

/** `change` gets each path that a template names, or a bare path. */
function inTemplate(text: string, language: Language, change: (path: string, isBare: boolean) => string): string {
  if (language === "path" && !text.includes("{{")) return change(text, true);
  return text.replace(/(?<!\\)\{\{([^{}\n]+)\}\}/g, (_, path: string) => `{{${change(path, false)}}}`);
}

/** Without `bareToo`, a template's `{{old}}` stays, since there it is a column or plain text. */
export function renamed(text: string, language: Language, old: string, name: string, bareToo: boolean): string {
  if (language === "cel") return inCel(text, old, name);
  if (language === "javascript") return inJavaScript(text, old, name);
  return inTemplate(text, language, (path, isBare) => inPath(path, old, name, isBare || bareToo));
}

/** Renames the key that follows the steps of `owner`, as the `n` of `state.n` or of `state["n"]`. */
export function withKeyRenamed(text: string, language: Language, owner: string[], old: string, name: string): string {
  const isCode = language === "cel" || language === "javascript";
  const step = String.raw`${isCode ? String.raw`\??\.${WORD}` : String.raw`\.[^.[]*`}|\[(?:${QUOTED}|\d+)\]`;

  function inChain(chain: string, isCalled = false): string {
    const parts: string[] = chain.match(new RegExp(`^(?:\`[^\`]*\`|[^.[${isCode ? "?" : ""}]+)|${step}`, "gu")) ?? [];
    const names = parts.map((part) => tidy(part.replace(/^(\??\.|\[["']|`)|(["']\]|`)$/g, "")));
    const first = Number(language === "javascript" && ["nodes", "globalThis"].includes(names[0]!));
    const at = first + owner.length;
    const isNamed = [...owner, old].every((wanted, index) => names[first + index] === wanted);
    if (!isNamed || (isCalled && at === parts.length - 1) || parts.join("") !== chain) return chain;
    const written = writePath(["_", name], language).slice(1);
    const kept = parts[at]!.startsWith("?") ? `?.${written.replace(/^\./, "")}` : written;
    return parts.with(at, kept + /\s*$/.exec(parts[at]!)![0]).join("");
  }

  if (!isCode) return inTemplate(text, language, (path) => inChain(path));
  const head = language === "cel" ? `\`[^\`]*\`|${WORD}` : WORD;
  const token = new RegExp(`((?<!\\.)\\.)?((?:${head})(?:${step})*)(?=(\\s*\\()?)|${QUOTED}|//.*`, "gu");
  return text.replace(token, (all, dot?: string, chain?: string, call?: string) =>
    chain && !dot ? inChain(chain, call !== undefined) : all,
  );
}
