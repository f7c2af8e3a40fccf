// The types of node, as the server describes them. docs/builder.md lists the `x-` keys.

import { asList, asMapping, asText, isMapping, type Mapping, tidy } from "./yaml";

export type Payload = "value" | "dataset" | "tools";

export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: (string | null)[];

  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;

  required?: string[];
  "x-widget"?: string;
  "x-advanced"?: boolean;
  "x-default"?: unknown;
  "x-most"?: number;
  "x-choice"?: string;
  "x-alias"?: string;
  "x-adds"?: { to: "outputs" | "handles" | "ports" | "state"; under?: string; replaces?: string[]; unless?: string };
  "x-title"?: string;
  "x-group"?: string;
  "x-new"?: Mapping;
  "x-gives"?: Payload[];
  "x-outputs"?: Record<string, Payload[]>;
  "x-ports"?: Record<string, Payload[]>;
}

export interface NodeType {
  name: string;
  description: string;
  schema: Schema;
  /** Those that a form shows. */
  settings: [key: string, schema: Schema][];
  handles: string[];
  outputs: string[];
}

export interface Catalog {
  file: Schema;
  types: Map<string, NodeType>;
}

export const ANYTHING: Payload[] = ["value", "dataset", "tools"];

export function readCatalog(reply: {
  fileSchema: string;
  nodeTypes: (Omit<NodeType, "schema" | "settings"> & { schema: string })[];
}): Catalog {
  const types = reply.nodeTypes.map((type): NodeType => {
    const schema = JSON.parse(type.schema) as Schema;
    const settings = Object.entries(schema.properties ?? {}).filter(
      ([key, it]) => key !== "type" && it["x-widget"] !== "none",
    );
    return { ...type, schema, settings };
  });
  return { file: JSON.parse(reply.fileSchema) as Schema, types: new Map(types.map((type) => [type.name, type])) };
}

/** So that a node of a type that the server does not know is still drawn, with its edges. */
export function typeOf(catalog: Catalog, name: string): NodeType {
  const schema: Schema = { "x-gives": ANYTHING, "x-ports": { input: ANYTHING } };
  return catalog.types.get(name) ?? { name, description: "", schema, settings: [], handles: [], outputs: [] };
}

function namesIn(value: unknown): string[] {
  if (isMapping(value)) return Object.keys(value);
  if (typeof value === "string") return [value.replace(/[{}]/g, "").split(".").at(-1)!];
  return asList(value).map((item) => asText(isMapping(item) ? item.name : item));
}

/** `fixed`, with the names that a node's settings add to it and without those that they replace. */
export function withAdded(type: NodeType, settings: Mapping, to: string, fixed: string[]): string[] {
  let names = fixed;
  for (const [key, { "x-adds": adds }] of type.settings) {
    if (adds?.to !== to || (adds.unless && settings[adds.unless] != null)) continue;
    const value = adds.under ? asMapping(settings[key])[adds.under] : settings[key];
    if (value != null) names = [...namesIn(value).map(tidy), ...names.filter((name) => !adds.replaces?.includes(name))];
  }
  return [...new Set(names)];
}
