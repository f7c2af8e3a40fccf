/** The side panel: the settings of the selected node, or else of the workflow, and the run. */
import { Divider, Stack, Tabs, Text, Title } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { useEditor, useEditorState, type EditorState } from "../editor";
import { Field } from "../fields/Field";
import { useBuilder } from "../messages";
import { RunPanel } from "../run/RunPanel";
import { Editable, Ticked } from "../small";
import { settingHint, settingLabel } from "../wording";
import { EdgeRow } from "./Connections";
import { NodePanel } from "./NodePanel";

const FILE_WIDGETS = { description: "text", budget: "number", state: "state" };

function FilePanel(): ReactNode {
  const t = useBuilder();
  const { file, strays } = useEditorState((state) => state.outline);
  const schemas = useEditorState((state) => state.catalog.file.properties);
  const canEdit = useEditorState((state) => state.canEdit);
  if (!file)
    return (
      <Text p="md" size="sm" c="dimmed">
        {t.unreadable}
      </Text>
    );
  return (
    <Stack p="md" gap="md">
      <Title order={2}>{t.workflow}</Title>
      <Editable>
        {Object.entries(FILE_WIDGETS).map(([key, widget]) => {
          const schema = { ...schemas?.[key], "x-widget": widget };
          const hint = settingHint(key, schema);
          return (
            <Field
              key={key}
              path={[key]}
              schema={schema}
              value={file[key]}
              label={settingLabel(key)}
              hint={hint && <Ticked>{hint}</Ticked>}
            />
          );
        })}
      </Editable>
      {strays.length > 0 && (
        <Stack gap={6}>
          <Title order={3} c="red">
            {t.strays}
          </Title>
          {strays.map((stray) => (
            <EdgeRow key={stray.index} {...stray} />
          ))}
        </Stack>
      )}
      {canEdit && <Divider />}
      {canEdit &&
        t.tips.map((tip) => (
          <Text key={tip} size="xs" c="dimmed">
            <Ticked>{tip}</Ticked>
          </Text>
        ))}
    </Stack>
  );
}

export function Panel(): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const tab = useEditorState((state) => state.tab);
  const node = useEditorState(({ outline, selected }) =>
    selected.length === 1 ? outline.nodes.get(selected[0]!) : undefined,
  );
  const nodes = useEditorState((state) => state.outline.nodes);
  // Another node gets a new form. A renamed one keeps its own, and so the focus.
  const [shown, setShown] = useState({ name: node?.name, key: 0 });
  if (shown.name !== node?.name) setShown({ name: node?.name, key: shown.key + Number(nodes.has(shown.name ?? "")) });
  return (
    <Tabs
      className="builder-panel"
      keepMounted={false}
      value={tab}
      onChange={(value) => editor.setState({ tab: value as EditorState["tab"] })}
    >
      <Tabs.List grow>
        <Tabs.Tab value="settings">{t.settings}</Tabs.Tab>
        <Tabs.Tab value="run">{t.run}</Tabs.Tab>
      </Tabs.List>
      <Tabs.Panel key={shown.key} value="settings" tabIndex={0}>
        {node ? <NodePanel node={node} /> : <FilePanel />}
      </Tabs.Panel>
      <Tabs.Panel value="run" tabIndex={0}>
        <RunPanel />
      </Tabs.Panel>
    </Tabs>
  );
}
