import { BaseEdge, getSmoothStepPath, type EdgeProps } from "@xyflow/react";
import type { ReactNode } from "react";

/** The edge that ends a loop's round. It goes back above the body. */
export function BackEdge({ sourceX, sourceY, targetX, targetY, sourcePosition, targetPosition }: EdgeProps): ReactNode {
  const top = Math.min(sourceY - 26, targetY) - 26;
  const start = { sourceX, sourceY, sourcePosition, borderRadius: 12 };
  const middle = { x: (sourceX + targetX) / 2, y: top };
  const [up] = getSmoothStepPath({ ...start, targetX: middle.x, targetY: top, targetPosition: sourcePosition });
  const down = `H ${targetX + 12} q -12 0 -12 12 V ${targetY}`;
  const [plain] = getSmoothStepPath({ ...start, targetX, targetY, targetPosition });
  return <BaseEdge path={sourceX > targetX + 80 ? `${up} ${down}` : plain} strokeDasharray="5 4" />;
}
