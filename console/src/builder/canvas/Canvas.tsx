/** The graph. It holds only what is being dragged: a finished move, connection or deletion changes the text. */
import "@xyflow/react/dist/style.css";
import { useComputedColorScheme } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import {
  Background,
  Controls,
  MiniMap,
  ReactFlow,
  useReactFlow,
  type Edge,
  type FinalConnectionState,
  type NodeChangeset,
} from "@xyflow/react";
import { useEffect, useRef, useState, type DragEvent, type KeyboardEvent, type ReactNode } from "react";
import { add, connect, move, remove } from "../actions";
import { useEditor, useEditorState } from "../editor";
import { useBuilder } from "../messages";
import { GRID, WIDTH } from "../model/layout";
import type { Link } from "../model/outline";
import { judge, usualLink } from "../model/wiring";
import { BackEdge } from "./BackEdge";
import { Card, ONLY_HANDLE, type CardNode } from "./Card";
import { cardsOf, edgeId, linkOf, wiresOf } from "./elements";
import { FIT, focusSettings } from "./viewport";

export const DRAGGED_TYPE = "application/x-rowcall-node";

const NODE_TYPES = { card: Card };
const EDGE_TYPES = { back: BackEdge };
const SNAP: [number, number] = [GRID, GRID];
const MINIMAP_FROM = 20;

export function Canvas(): ReactNode {
  const t = useBuilder();
  const editor = useEditor();
  const flow = useReactFlow();
  const canEdit = useEditorState((state) => state.canEdit);
  const isSteered = useRef(false);
  const [cards, setCards] = useState(() => cardsOf(editor.getState(), []));
  const [wires, setWires] = useState(() => wiresOf(editor.getState().outline, []));
  useEffect(
    () =>
      editor.subscribe((now, before) => {
        if (now.outline !== before.outline || now.selected !== before.selected) setCards((old) => cardsOf(now, old));
        if (now.outline !== before.outline) setWires((old) => wiresOf(now.outline, old));
        // What an agent adds stays in sight, until the user takes the view over.
        const hasGrown = now.outline.nodes.size > before.outline.nodes.size && now.content.text === now.saved.text;
        if (hasGrown && !isSteered.current) requestAnimationFrame(() => void flow.fitView(FIT));
      }),
    [editor, flow],
  );

  function onNodesChange(changes: NodeChangeset<CardNode>): void {
    setCards((old) => changes.applyTo(old));
    const selected = new Set(editor.getState().selected);
    const picks = changes.getByType("select");
    for (const { id, selected: isPicked } of picks) selected[isPicked ? "add" : "delete"](id);
    if (picks.length > 0) editor.setState({ selected: [...selected] });
    const ended = changes.getByType("position").filter((it) => it.position && !it.dragging);
    if (ended.length > 0) move(editor, new Map(ended.map((it) => [it.id, it.position!])), `move ${ended[0]!.id}`);
  }

  const refusal = (link: Link) => judge(editor.getState().outline, link.from)(link);

  /** An edge that was let go on a handle that refuses it, or on a node itself. */
  function onConnectEnd(event: MouseEvent | TouchEvent, { isValid, fromHandle, toHandle }: FinalConnectionState): void {
    if (isValid || !fromHandle) return;
    const { outline } = editor.getState();
    const under = event.target instanceof Element ? event.target.closest<HTMLElement>(".react-flow__node") : null;
    const [source, target] = fromHandle.type === "source" ? [fromHandle, toHandle] : [toHandle, fromHandle];
    const [from, to] = [source, target].map((end) => outline.nodes.get(end?.nodeId ?? under?.dataset.id ?? ""));
    if (!from || !to || from === to || (source?.type !== "source" && from.handles.length > 0)) return;
    const usual = usualLink(
      outline,
      from,
      source?.type === "source" && source.id !== ONLY_HANDLE ? source.id! : "",
      to,
    );
    const link = target?.type === "target" ? { ...usual, port: target.id! } : usual;
    const refused = refusal(link);
    if (!refused) return connect(editor, link);
    const takes = to.ports.find((port) => port.name === link.port)?.takes ?? [];
    const [given, taken] = [from.gives, takes].map((all) => all.map((it) => t.payloads[it]).join(t.or) || t.nothing);
    const message = refused === "mismatch" ? t.mismatch(from.name, given!, to.name, taken!) : t.refusals[refused];
    notifications.show({ color: "orange", title: t.refused, message });
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>): void {
    const { outline, selected } = editor.getState();
    if (event.key === "Enter" && selected.length === 1 && (event.target as HTMLElement).dataset.id === selected[0])
      focusSettings(editor);
    if (!canEdit || (event.key !== "Delete" && event.key !== "Backspace")) return;
    const picked = new Set(wires.filter((wire) => wire.selected).map((wire) => wire.id));
    remove(
      editor,
      selected,
      outline.edges.filter((edge) => picked.has(edgeId(edge))).map((edge) => edge.index),
    );
    event.currentTarget.focus();
  }

  function onDrop(event: DragEvent): void {
    const type = editor.getState().catalog.types.get(event.dataTransfer.getData(DRAGGED_TYPE));
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    if (type) add(editor, type, { x: x - WIDTH / 2, y: y - 24 });
  }

  return (
    <section className="builder-canvas" aria-label={t.canvas} tabIndex={-1} onKeyDownCapture={onKeyDown}>
      <ReactFlow<CardNode, Edge>
        nodes={cards}
        edges={wires}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={onNodesChange}
        onEdgesChange={(changes) => setWires((old) => changes.applyTo(old))}
        onNodeClick={() => editor.setState({ tab: "settings" })}
        isValidConnection={(connection) => !refusal(linkOf(connection))}
        onConnect={(connection) => connect(editor, linkOf(connection))}
        onConnectEnd={onConnectEnd}
        onMoveStart={(event) => (isSteered.current ||= event !== null)}
        onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED_TYPE) && event.preventDefault()}
        onDrop={onDrop}
        nodesDraggable={canEdit}
        nodesConnectable={canEdit}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        connectionRadius={28}
        snapToGrid
        snapGrid={SNAP}
        minZoom={0.05}
        maxZoom={1.6}
        fitView
        fitViewOptions={FIT}
        forceColorMode={useComputedColorScheme()}
        ariaLabelConfig={t.flow}
      >
        <Background gap={24} size={1.5} />
        <Controls showInteractive={false} onZoomIn={() => (isSteered.current = true)} fitViewOptions={FIT} />
        {cards.length >= MINIMAP_FROM && <MiniMap pannable zoomable style={{ width: 150, height: 100 }} />}
      </ReactFlow>
    </section>
  );
}
