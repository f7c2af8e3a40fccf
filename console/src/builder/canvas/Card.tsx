/** One node on the canvas: its handles and ports, its faults, and what it gave in the last run. */
import { Loader, Tooltip } from "@mantine/core";
import { IconAlertTriangleFilled, IconCircleCheckFilled, IconCircleXFilled } from "@tabler/icons-react";
import { Handle, Position, useConnection, useUpdateNodeInternals, type Node, type NodeProps } from "@xyflow/react";
import { useDidUpdate } from "@mantine/hooks";
import { memo, type ReactNode } from "react";
import { faultsOf, useEditorState } from "../editor";
import { useBuilder } from "../messages";
import { rowPorts } from "../model/layout";
import { INPUT, NEXT, type FlowNode, type Port } from "../model/outline";
import { asList, asText, isMapping } from "../model/yaml";
import { useLight } from "../run/lights";
import { TypeIcon } from "../TypeIcon";
import { typeTitle } from "../wording";

export type CardNode = Node<{ node: FlowNode }, "card">;

/** React Flow takes an empty id for none. No handle's name has a dot. */
export const ONLY_HANDLE = ".";

function summary({ type, settings }: FlowNode): string {
  const brief = (value: unknown): string =>
    isMapping(value)
      ? isMapping(value.form)
        ? brief(value.form)
        : asText(value.name) || Object.keys(value).join(", ")
      : asText(value);
  const shown = type.settings.filter(
    ([, it]) => !it["x-advanced"] && !["cases", "ports", "json_schema"].includes(it["x-widget"] ?? ""),
  );
  const texts = shown.map(([key]) => asList(settings[key]).map(brief).join(", ")).filter(Boolean);
  return texts.slice(0, 2).join(" · ").slice(0, 120);
}

function Inlet({ port, position = Position.Left }: { port: Port; position?: Position }): ReactNode {
  const fits = useConnection<CardNode, boolean | undefined>(({ fromNode, fromHandle }) =>
    fromHandle?.type === "source" ? fromNode!.data.node.gives.some((it) => port.takes.includes(it)) : undefined,
  );
  return <Handle type="target" id={port.name} position={position} data-payload={port.takes[0]} data-fits={fits} />;
}

function Outlet({ node, handle }: { node: FlowNode; handle: string }): ReactNode {
  const exit = node.type.handles.includes(handle) ? handle : undefined;
  return <Handle type="source" id={handle} position={Position.Right} data-payload={node.gives[0]} data-exit={exit} />;
}

export const Card = memo(function Card({ data: { node } }: NodeProps<CardNode>): ReactNode {
  const t = useBuilder();
  const faults = useEditorState((state) =>
    faultsOf(state)
      .flatMap((fault) => (fault.node === node.name ? fault.message : []))
      .join("\n"),
  );
  const light = useLight(node.name);
  const [input, next] = [INPUT, NEXT].map((name) => node.ports.find((port) => port.name === name));
  const measure = useUpdateNodeInternals();
  useDidUpdate(() => measure(node.name), [node.handles, node.ports, node.gives]);
  const [ports, isOnly] = [rowPorts(node), node.gives.length > 0 && node.handles.length === 0];
  return (
    <div className="card" data-faulty={faults ? true : undefined} data-light={light?.state}>
      {next && (
        <div className="card-next">
          <Inlet port={next} position={Position.Top} />
          <span>{next.name}</span>
        </div>
      )}
      <div className="card-head">
        {input && <Inlet port={input} />}
        <TypeIcon type={node.type} />
        <div className="card-names">
          <b>{node.name}</b>
          {typeTitle(node.type) !== node.name && <small>{typeTitle(node.type)}</small>}
        </div>
        {faults && (
          <Tooltip label={faults} multiline maw={360} className="plain-text">
            <IconAlertTriangleFilled size={18} role="img" aria-label={faults} color="var(--bad)" />
          </Tooltip>
        )}
        {light?.state === "running" && <Loader size={16} role="img" aria-label={t.lights.running} />}
        {light?.state === "done" && (
          <IconCircleCheckFilled size={18} role="img" aria-label={t.lights.done} color="var(--good)" />
        )}
        {light?.state === "failed" && (
          <IconCircleXFilled size={18} role="img" aria-label={t.lights.failed} color="var(--bad)" />
        )}
        {isOnly && <Outlet node={node} handle={ONLY_HANDLE} />}
      </div>
      {summary(node) && <div className="card-summary">{summary(node)}</div>}
      {ports.length + node.handles.length > 0 && (
        <div className="card-rows">
          <div>
            {ports.map((port) => (
              <div key={port.name} className="card-row">
                <Inlet port={port} />
                <span>{port.name}</span>
              </div>
            ))}
          </div>
          <div>
            {node.handles.map((handle) => (
              <div key={handle} className="card-row card-row-out">
                <span>{handle}</span>
                <Outlet node={node} handle={handle} />
              </div>
            ))}
          </div>
        </div>
      )}
      {light?.glimpse && (
        <div className="card-output">
          {light.times > 1 && <b>×{light.times} </b>}
          {light.glimpse}
        </div>
      )}
    </div>
  );
});
