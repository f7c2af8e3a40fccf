import { Alert, Radio, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useState, type ReactNode } from "react";
import { api, Visibility } from "../api/client";
import { FormDialog } from "../parts/FormDialog";
import { useEditor, useEditorState, useFaults } from "./editor";
import { useBuilder } from "./messages";
import { saveNow } from "./sync";

const VISIBILITIES = [Visibility.PRIVATE, Visibility.SPACE, Visibility.EVERYONE];

export function Publish({ onClose }: { onClose: () => void }): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const latest = useEditorState((state) => state.versions[0]);
  const faults = useFaults().length;
  const [visibility, setVisibility] = useState(latest?.visibility ?? Visibility.SPACE);
  async function publish(): Promise<void> {
    await saveNow(editor);
    const { name, saved } = editor.getState();
    const { versions } = await api.workflows.publishWorkflow({ name, visibility, revision: saved.revision });
    editor.setState({ versions });
    const { version } = versions[0]!;
    notifications.show({
      color: "green",
      message: version === latest?.version ? t.publishedAlready(version) : t.published(version),
    });
  }
  return (
    <FormDialog
      title={t.publishVersion((latest?.version ?? 0n) + 1n)}
      action={t.publish}
      isValid={faults === 0}
      onSubmit={publish}
      onClose={onClose}
    >
      <Text size="sm" c="dimmed">
        {t.publishHint}
      </Text>
      <Radio.Group label={t.visibility} value={String(visibility)} onChange={(value) => setVisibility(Number(value))}>
        <Stack gap="sm" mt="xs">
          {VISIBILITIES.map((it) => (
            <Radio key={it} value={String(it)} label={t.visibilities[it]} description={t.visibilityHints[it]} />
          ))}
        </Stack>
      </Radio.Group>
      {faults > 0 && <Alert color="red">{t.mendFirst(faults)}</Alert>}
    </FormDialog>
  );
}
