import { Text, Tooltip, UnstyledButton } from "@mantine/core";
import type { ReactNode } from "react";
import { add } from "../actions";
import { useEditor, useEditorState } from "../editor";
import { useBuilder } from "../messages";
import type { NodeType } from "../model/catalog";
import { startOf } from "../model/outline";
import { TypeIcon } from "../TypeIcon";
import { spelledOut, typeHint, typeTitle } from "../wording";
import { DRAGGED_TYPE } from "./Canvas";
import { focusSettings, useView } from "./viewport";

export function Palette(): ReactNode {
  const t = useBuilder();
  const [editor, view] = [useEditor(), useView()];
  const types = [...useEditorState((state) => state.catalog.types).values()];
  const start = useEditorState((state) => startOf(state.outline)?.type);
  const groupOf = (type: NodeType): string => type.schema["x-group"] ?? "other";
  function onClick(type: NodeType, isByKey: boolean): void {
    const { selected, outline } = editor.getState();
    // In a new workflow, there is only one place to go.
    const first = outline.nodes.size <= 2 ? startOf(outline)?.name : undefined;
    view.reveal(add(editor, type, view.centre(), selected.length === 1 ? selected[0] : first));
    if (isByKey) focusSettings(editor);
  }
  return (
    <section className="builder-palette" aria-label={t.palette}>
      {[...new Set(types.map(groupOf))].map((group) => (
        <div key={group}>
          <Text className="palette-words" size="xs" fw={600} c="dimmed" px={8} mt={12} mb={4}>
            {t.groups[group] ?? spelledOut(group)}
          </Text>
          {types
            .filter((type) => groupOf(type) === group)
            .map((type) => (
              <Tooltip
                key={type.name}
                label={typeHint(type).replaceAll("`", "")}
                position="right"
                multiline
                maw={280}
                openDelay={500}
              >
                <UnstyledButton
                  className="palette-item"
                  aria-label={t.addNode(typeTitle(type))}
                  disabled={type === start}
                  draggable={type !== start}
                  onDragStart={(event) => event.dataTransfer.setData(DRAGGED_TYPE, type.name)}
                  onClick={(event) => onClick(type, event.detail === 0)}
                >
                  <TypeIcon type={type} size={24} />
                  <span className="palette-words">{typeTitle(type)}</span>
                </UnstyledButton>
              </Tooltip>
            ))}
        </div>
      ))}
    </section>
  );
}
