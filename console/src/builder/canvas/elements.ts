/** An outline as React Flow's nodes and edges. What has not changed keeps its identity, and so is not drawn again. */
import { replaceEqualDeep } from "@tanstack/react-query";
import type { Connection, Edge } from "@xyflow/react";
import type { EditorState } from "../editor";
import { carried, joinEdge, NEXT, type FlowEdge, type Link, type Outline } from "../model/outline";
import { ONLY_HANDLE, type CardNode } from "./Card";

export const edgeId = (edge: FlowEdge): string =>
  joinEdge(edge.from, edge.handle || edge.output, edge.to, edge.port === "input" ? "" : edge.port);

export function linkOf({ source, sourceHandle, target, targetHandle }: Connection | Edge): Link {
  return { from: source, handle: sourceHandle === ONLY_HANDLE ? "" : sourceHandle!, to: target, port: targetHandle! };
}

export function cardsOf(
  { outline, positions, selected }: Pick<EditorState, "outline" | "positions" | "selected">,
  earlier: CardNode[],
): CardNode[] {
  const known = new Map(earlier.map((card) => [card.id, card]));
  return [...outline.nodes.values()].map((node) => {
    const old = known.get(node.name);
    const position = old?.dragging ? old.position : positions.get(node.name)!;
    const own = {
      id: node.name,
      ariaLabel: node.name,
      position,
      data: { node },
      selected: selected.includes(node.name),
    };
    return replaceEqualDeep(old, { ...old, ...own, type: "card" as const });
  });
}

export function wiresOf(outline: Outline, earlier: Edge[]): Edge[] {
  const known = new Map(earlier.map((wire) => [wire.id, wire]));
  // An edge that is there twice is drawn once.
  return [...new Map(outline.edges.map((edge) => [edgeId(edge), edge]))].map(([id, edge]) => {
    const from = outline.nodes.get(edge.from)!;
    const takes = outline.nodes.get(edge.to)!.ports.find((port) => port.name === edge.port)!.takes;
    const payload = carried(from, edge.output).find((it) => takes.includes(it)) ?? "wrong";
    const exit = from.type.handles.includes(edge.handle) ? edge.handle : "";
    return replaceEqualDeep(known.get(id), {
      id,
      ariaLabel: id,

      type: edge.port === NEXT ? "back" : "default",
      className: `wire-${payload} wire-${exit}`,
      label: edge.output || undefined,
      source: edge.from,
      sourceHandle: edge.handle || ONLY_HANDLE,
      target: edge.to,
      targetHandle: edge.port,
    });
  });
}
