import { expect, test } from "@playwright/test";
import { merge } from "../src/builder/model/merge";
import { readFile } from "../src/builder/model/outline";
import { renamed, withKeyRenamed } from "../src/builder/model/references";
import { edit, fragment, parse, set, type Path } from "../src/builder/model/yaml";
import { ODD_TEXTS } from "./builder-page";

const changed = (text: string, path: Path, value: unknown) => edit(text, (tree) => set(tree, path, value));

test("an edit leaves the spelling of everything else", () => {
  const text = `# top
nodes:
  # first
  1: {zip: 01234, id: 18446744073709551615, f: 1.50, e: 1e3, h: 0x1F, no: no, t: True, n: ~} # end

  B:
    code: |
      a

      b
    empty:
`;
  expect(changed(text, ["nodes", "1", "x"], 1)).toBe(text.replace("~}", "~, x: 1}"));
  expect(readFile(text)).toMatchObject({ nodes: { 1: { zip: "01234", id: 18446744073709551615n, no: "no" } } });
});

test("any text is read back as it was typed", () => {
  for (const file of ["a: {}", "a: {b: 1}", "a:\n  b: >\n    x\n  c: 1", '{"a": {"b": 1}}']) {
    for (const text of ODD_TEXTS) expect(parse(changed(file, ["a", "b"], text)).toJS().a.b).toBe(text);
  }
});

test("an edit does not reach through an anchor", () => {
  const text = "nodes:\n  A: &a {model: &m small, seed: 1}\n  B: {<<: *a, top_k: 2}\n  C: *a\n  D: {model: *m}\n";
  const nodes = readFile(text)!.nodes as Record<string, object>;
  const after = (path: Path, value: unknown) => parse(changed(text, ["nodes", ...path], value)).toJS().nodes;
  expect(after(["A", "model"], "large")).toEqual({ ...nodes, A: { model: "large", seed: 1 } });
  expect(after(["C", "seed"], 5)).toEqual({ ...nodes, C: { model: "small", seed: 5 } });
  expect(after(["B", "seed"], undefined)).toEqual({ ...nodes, B: { model: "small", seed: null, top_k: 2 } });
  expect(after(["A"], undefined)).toEqual({ ...nodes, A: undefined });
  expect(changed(text, ["nodes", "A", "position"], 1)).toContain("<<: *a");
  expect(fragment(text, ["nodes", "C"])).toBe("model: small\nseed: 1");
});

test("a new name reaches references, and nothing that only looks like one", () => {
  const cases = [
    [
      "template",
      String.raw`A {{A}} {{ A.x[0] }} {{AB.x}} {{B.A}} \{{A.x}}`,
      String.raw`A {{새 A}} {{ 새 A.x[0] }} {{AB.x}} {{B.A}} \{{A.x}}`,
    ],
    ["path", "A.result", "새 A.result"],
    ["cel", 'A.x == "A.x" && `A`.y > B.A && has(A.z)', '`새 A`.x == "A.x" && `새 A`.y > B.A && has(`새 A`.z)'],
    [
      "javascript",
      "({A: A.x, ...A, b: B.A + 'A' + nodes['A'] + `A${A.y}`}) // A",
      '({A: nodes["새 A"].x, ...nodes["새 A"], b: B.A + \'A\' + nodes["새 A"] + `A${nodes["새 A"].y}`}) // A',
    ],
    ["javascript", "input.map(A => A.x)", "input.map(A => A.x)"],
  ] as const;
  for (const [language, text, wanted] of cases) expect(renamed(text, language, "A", "새 A", true)).toBe(wanted);
  expect(renamed("{{A}} {{A.x}}", "template", "A", "B", false)).toBe("{{A}} {{B.x}}");
});

test("a new key reaches references under its owner, and no others", () => {
  const cases = [
    [
      "template",
      String.raw`A.n {{ A.n }} {{A.n[0].n}} {{A["n"]}} {{A.no}} {{B.A.n}} \{{A.n}}`,
      String.raw`A.n {{ A.새 키 }} {{A.새 키[0].n}} {{A.새 키}} {{A.no}} {{B.A.n}} \{{A.n}}`,
    ],
    [
      "cel",
      '`A`.n.size() > B.A.n && "A.n" in A.n && A.n()',
      '`A`["새 키"].size() > B.A.n && "A.n" in A["새 키"] && A.n()',
    ],
    [
      "javascript",
      "[...A.n, A?.n, nodes['A'].n, f().A.n, `${A.n}`] // A.n",
      '[...A["새 키"], A?.["새 키"], nodes[\'A\']["새 키"], f().A.n, `${A["새 키"]}`] // A.n',
    ],
  ] as const;
  for (const [language, text, wanted] of cases)
    expect(withKeyRenamed(text, language, ["A"], "n", "새 키")).toBe(wanted);
});

test("two edits are merged by setting, and a clash is named", () => {
  const base = "nodes:\n  A: {p: 1, q: 1}\n  B: {p: 1}\nedges: [A -> B, B -> C]\n";
  const mine =
    "# mine\nnodes:\n  A: {p: 2, q: 1}\n  B: {p: 1, position: {x: 1, y: 1}}\nedges: [A -> B, B -> C, A -> C]\n";
  const theirs = "nodes:\n  A:\n    p: 1\n    q: 007\n  D: {}\nedges:\n  - A->B\n  - A -> D\n";
  expect(merge(base, mine, theirs)).toEqual({
    text: "# mine\nnodes:\n  A: {p: 2, q: 007}\n  D: {}\nedges: [A -> B, A -> C, A -> D]\n",
    clashes: [],
  });
  expect(merge(base, mine, base.replace("p: 1", "p: 3")).clashes).toEqual(["nodes.A.p"]);
  expect(merge(base, mine, base.replace("  A: {p: 1, q: 1}\n", "")).clashes).toEqual(["nodes.A"]);
  expect(merge(base, mine, `# theirs\n${base}`).clashes).toEqual(["#"]);
  expect(merge(base, "a: [", theirs)).toEqual({ text: "a: [", clashes: [""] });
});
