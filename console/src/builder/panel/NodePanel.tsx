/** The selected node: its name, faults, settings, edges and last outputs. */
import { Alert, Badge, Divider, Group, Stack, Text, Title } from "@mantine/core";
import { IconCopy, IconPlayerPlay, IconTrash } from "@tabler/icons-react";
import type { KeyboardEvent, ReactNode } from "react";
import { Role } from "../../api/client";
import { useRole } from "../../api/queries";
import { formatCredits } from "../../parts/format";
import { useCommon } from "../../parts/messages";
import { duplicate, remove, rename } from "../actions";
import { focusNode } from "../canvas/viewport";
import { useEditor, useEditorState, useFaults } from "../editor";
import { NameInput } from "../fields/plain";
import { useBuilder } from "../messages";
import type { FlowNode } from "../model/outline";
import { takenNames } from "../model/wiring";
import { useLight } from "../run/lights";
import { Outputs } from "../run/Outputs";
import { formOf, once, useTrial } from "../run/Trial";
import { Editable, IconButton, Ticked } from "../small";
import { TypeIcon } from "../TypeIcon";
import { typeHint, typeTitle } from "../wording";
import { Connections } from "./Connections";
import { Settings } from "./Settings";

function Gives({ node }: { node: FlowNode }): ReactNode {
  const [t, common, light] = [useBuilder(), useCommon(), useLight(node.name)];
  if (node.outputs.length === 0 && !light) return null;
  return (
    <Stack component="section" aria-label={t.outputs} gap={6}>
      <Group justify="space-between">
        <Title order={3}>{t.outputs}</Title>
        {Boolean(light?.microcredits) && (
          <Text size="xs" c="dimmed">
            {common.credits(formatCredits(light!.microcredits))}
          </Text>
        )}
      </Group>
      {light?.failure && (
        <Text size="sm" c="red" className="plain-text">
          {light.failure}
        </Text>
      )}
      {light?.outputs ? (
        <Outputs json={light.outputs} />
      ) : (
        <Group gap={4}>
          {node.outputs.map((output) => (
            <Badge key={output} color="gray" fw={500}>
              {node.name}.{output}
            </Badge>
          ))}
        </Group>
      )}
    </Stack>
  );
}

function RunButton({ name }: { name: string }): ReactNode {
  const [t, editor, trial] = [useBuilder(), useEditor(), useTrial()];
  // Without an input, the form for it is shown and nothing is bought.
  const isReady = (): boolean => trial.input.size > 0 || formOf(editor.getState().outline)?.length === 0;
  const onClick = once(() => (isReady() ? trial.start(name) : editor.setState({ tab: "run" })));
  return (
    useRole(Role.MEMBER) && (
      <IconButton icon={IconPlayerPlay} label={t.runUpTo(name)} disabled={trial.isBusy} onClick={onClick} />
    )
  );
}

export function NodePanel({ node }: { node: FlowNode }): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const outline = useEditorState((state) => state.outline);
  const canEdit = useEditorState((state) => state.canEdit);
  const faults = useFaults().filter((fault) => fault.node === node.name);
  function onKeyDown({ key, target, nativeEvent }: KeyboardEvent): void {
    const hasListOpen = (target as Element).matches("[data-mantine-stop-propagation], [role=menu], [role=menuitem]");
    if (key === "Escape" && !hasListOpen && !nativeEvent.isComposing) focusNode(node.name);
  }
  return (
    <Stack p="md" gap="md" onKeyDown={onKeyDown}>
      <Stack gap={8}>
        <Group gap={8} wrap="nowrap">
          <TypeIcon type={node.type} />
          <Title order={2} flex={1}>
            {typeTitle(node.type)}
          </Title>
          <Group gap={2}>
            <RunButton name={node.name} />
            {canEdit && <IconButton icon={IconCopy} label={t.duplicate} onClick={() => duplicate(editor, node.name)} />}
            {canEdit && (
              <IconButton icon={IconTrash} label={t.deleteNode} onClick={() => remove(editor, [node.name], [])} />
            )}
          </Group>
        </Group>
        <Text size="xs" c="dimmed">
          <Ticked>{typeHint(node.type)}</Ticked>
        </Text>
        <Editable>
          <NameInput
            className="node-name"
            label={t.nodeName}
            name={node.name}
            taken={takenNames(outline)}
            onRename={(name) => rename(editor, node.name, name)}
          />
        </Editable>
      </Stack>
      <Settings node={node} />
      {faults.length > 0 && (
        <Alert color="red" p="xs" className="panel-faults">
          {faults.map((fault, index) => (
            <div key={index}>
              <Ticked>{fault.message}</Ticked>
            </div>
          ))}
        </Alert>
      )}
      <Divider />
      <Connections node={node} />
      <Gives node={node} />
    </Stack>
  );
}
