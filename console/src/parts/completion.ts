/** Which names complete the `{{` before the caret, and the text after one is chosen. */

const FINALS =
  "ㄱ ㄱㄱ ㄱㅅ ㄴ ㄴㅈ ㄴㅎ ㄷ ㄹ ㄹㄱ ㄹㅁ ㄹㅂ ㄹㅅ ㄹㅌ ㄹㅍ ㄹㅎ ㅁ ㅂ ㅂㅅ ㅅ ㅅㅅ ㅇ ㅈ ㅊ ㅋ ㅌ ㅍ ㅎ".split(
    " ",
  );
const PAIRS = "ㅘㅗㅏ ㅙㅗㅐ ㅚㅗㅣ ㅝㅜㅓ ㅞㅜㅔ ㅟㅜㅣ ㅢㅡㅣ ㄲㄱㄱ ㅆㅅㅅ".normalize("NFKD").split(" ");
const STROKES = new Map([
  ...FINALS.map((letters, index) => [String.fromCharCode(0x11a8 + index), letters.normalize("NFKD")] as const),
  ...PAIRS.map((pair) => [pair.charAt(0), pair.slice(1)] as const),
]);

/** Hangul as its letters in typing order, since an input method shows `립` on the way to `리뷰`. */
function strokes(text: string): string {
  return [...text.normalize("NFKD").toLowerCase()].map((letter) => STROKES.get(letter) ?? letter).join("");
}

function typedName(text: string, caret: number): string | undefined {
  return /(?<!\\)\{\{([^{}\n"]*)$/.exec(text.slice(Math.max(0, caret - 300), caret))?.[1];
}

/** Names that start with what was typed come first. */
export function completions(text: string, caret: number, names: string[]): string[] {
  const typed = typedName(text, caret);
  if (typed === undefined) return [];
  const wanted = strokes(typed.trimStart());
  const matches = [...new Set(names)].filter((name) => strokes(name).includes(wanted));
  const isLate = (name: string): number => Number(!strokes(name).startsWith(wanted));
  return matches.sort((a, b) => isLate(a) - isLate(b));
}

/** Puts `{{name}}` at the caret, in place of the name that is begun there. */
export function complete(text: string, caret: number, name: string): { text: string; caret: number } {
  const typed = typedName(text, caret);
  const start = typed === undefined ? caret : caret - typed.length - 2;
  const before = `${text.slice(0, start)}{{${name.replace(/\s*\n\s*/g, " ").trim()}}}`;
  const after = typed === undefined ? text.slice(caret) : text.slice(caret).replace(/^[^{}\n]*\}\}/, "");
  return { text: before + after, caret: before.length };
}
