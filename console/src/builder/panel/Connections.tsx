/** A node's edges as a list, which is also how they are made and removed without a pointer. */
import { Select, Stack, Text, Title } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { useMemo, type ReactNode } from "react";
import { useCommon } from "../../parts/messages";
import { connect, remove } from "../actions";
import { edgeId } from "../canvas/elements";
import { useEditor, useEditorState } from "../editor";
import { useBuilder } from "../messages";
import { INPUT, joinEdge, type FlowNode, type Link } from "../model/outline";
import { judge } from "../model/wiring";
import { IconButton } from "../small";

export function EdgeRow({ index, text }: { index: number; text: string }): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const canEdit = useEditorState((state) => state.canEdit);
  return (
    <div className="field-row">
      <Text size="sm" flex={1} className="plain-text">
        {text.replace("->", "→")}
      </Text>
      {canEdit && (
        <IconButton icon={IconX} size="sm" label={t.removeNamed(text)} onClick={() => remove(editor, [], [index])} />
      )}
    </div>
  );
}

export function Connections({ node }: { node: FlowNode }): ReactNode {
  const [t, common, editor] = [useBuilder(), useCommon(), useEditor()];
  const outline = useEditorState((state) => state.outline);
  const canEdit = useEditorState((state) => state.canEdit);
  const links = useMemo(() => {
    const refusal = judge(outline, node.name);
    const all = (node.handles.length > 0 ? node.handles : [""]).flatMap((handle) =>
      [...outline.nodes.values()].flatMap((to) =>
        to.ports.map((port): Link => ({ from: node.name, handle, to: to.name, port: port.name })),
      ),
    );
    const label = ({ handle, to, port }: Link): string =>
      joinEdge("", handle, to, port === INPUT ? "" : port)
        .replace("->", "→")
        .replace(/^(\.| → )/, "");
    return new Map(all.filter((link) => !refusal(link)).map((link) => [label(link), link]));
  }, [outline, node]);
  const own = outline.edges.filter((edge) => edge.from === node.name || edge.to === node.name);
  return (
    <Stack component="section" aria-label={t.connections} gap={6}>
      <Title order={3}>{t.connections}</Title>
      {own.map((edge) => (
        <EdgeRow key={edge.index} index={edge.index} text={edgeId(edge)} />
      ))}
      {own.length === 0 && (
        <Text size="sm" c="dimmed">
          {t.noConnections}
        </Text>
      )}
      {canEdit && node.gives.length > 0 && (
        <Select
          aria-label={t.connectTo}
          placeholder={t.connectTo}
          searchable
          selectFirstOptionOnChange
          limit={50}
          comboboxProps={{ keepMounted: false }}
          nothingFoundMessage={common.nothingFound}
          data={[...links.keys()]}
          value={null}
          onChange={(label) => label && connect(editor, links.get(label)!)}
        />
      )}
    </Stack>
  );
}
