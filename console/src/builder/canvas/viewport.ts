import { useReactFlow } from "@xyflow/react";
import { useEditor, type Editor } from "../editor";
import { heightOf, WIDTH } from "../model/layout";
import type { Point } from "../model/outline";

export const FIT = { padding: "36px", maxZoom: 1 } as const;
const READABLE_ZOOM = 0.6;
const SMALL_GRAPH = 8;

const paneBox = (): DOMRect | undefined => document.querySelector(".builder-canvas")?.getBoundingClientRect();

/** These two spare a keyboard the way through every node and edge. */
export function focusSettings(editor: Editor): void {
  editor.setState({ tab: "settings" });
  requestAnimationFrame(() => document.querySelector<HTMLElement>(".node-name input:enabled")?.focus());
}

export function focusNode(name: string): void {
  document.querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(name)}"]`)?.focus();
}

interface Viewport {
  centre: () => Point;
  /** Brings a node into sight, if it is not. */
  reveal: (name: string) => void;
  fit: () => void;
}

export function useView(): Viewport {
  const [editor, flow] = [useEditor(), useReactFlow()];
  // Once the new positions are drawn.
  const fit = (): void => void requestAnimationFrame(() => void flow.fitView(FIT));
  return {
    centre() {
      const box = paneBox() ?? new DOMRect();
      const { x, y } = flow.screenToFlowPosition({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
      return { x: x - WIDTH / 2, y: y - 40 };
    },
    reveal(name) {
      const { positions, outline } = editor.getState();
      const [position, node, box] = [positions.get(name), outline.nodes.get(name), paneBox()];
      if (!position || !node || !box) return;
      const [{ x, y }, zoom] = [flow.flowToScreenPosition(position), flow.getZoom()];
      const isInside =
        x > box.left && y > box.top && x + WIDTH * zoom < box.right && y + heightOf(node) * zoom < box.bottom;
      // A small graph is shown whole, as its End may just have been pushed aside.
      const columns = [...positions.values()].map((it) => it.x);
      if (
        (Math.max(...columns) - Math.min(...columns) + WIDTH) * READABLE_ZOOM < box.width &&
        positions.size <= SMALL_GRAPH
      )
        return fit();
      if (isInside && zoom >= READABLE_ZOOM) return;
      void flow.setCenter(position.x + WIDTH / 2, position.y + 40, { zoom: Math.max(zoom, READABLE_ZOOM) });
    },
    fit,
  };
}
