/** Which outputs of the last run a run of one node can take over, so that trying a prompt buys only that prompt. */
import type { Outline } from "../model/outline";
import { upstream } from "../model/wiring";
import { json } from "../model/yaml";
import type { Light } from "./lights";

interface Earlier {
  outline: Outline;
  input: Map<string, string>;
  lights: Map<string, Light>;
  /** What that run was given in its turn. */
  given: Map<string, string>;
}

function lineage(outline: Outline, name: string): string {
  const names = [name, ...upstream(outline, name)].sort();
  const edges = outline.edges.filter((edge) => names.includes(edge.to)).map((edge) => ({ ...edge, index: 0 }));
  return json([names.map((node) => [node, outline.nodes.get(node)?.settings]), edges, outline.file?.state]);
}

/** JSON outputs, by node. */
export function stillGood(
  earlier: Earlier,
  outline: Outline,
  input: Map<string, string>,
  target: string,
): Map<string, string> {
  const before = upstream(outline, target).flatMap((name) => outline.nodes.get(name) ?? []);
  // Conditions, loops and the state act by running, and a node that is given its outputs cuts them off.
  const steers = [...outline.nodes.values()].some(({ gives }) => gives[0] === "value" && gives.includes("dataset"));
  if (steers || json([...input]) !== json([...earlier.input])) return new Map();
  return new Map(
    before.flatMap(({ name, gives, ports }): [string, string][] => {
      const light = earlier.lights.get(name);
      const outputs = earlier.given.get(name) ?? (light?.state === "done" ? light.outputs : "");
      const isValue = gives.join() === "value" && ports.length > 0;
      return outputs && isValue && lineage(outline, name) === lineage(earlier.outline, name) ? [[name, outputs]] : [];
    }),
  );
}

/** Joined as text, so that large integers stay exact. */
export const givenOf = (outputs: Map<string, string>): string =>
  outputs.size === 0 ? "" : `{${[...outputs].map(([name, fields]) => `${JSON.stringify(name)}:${fields}`).join()}}`;
