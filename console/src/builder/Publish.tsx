import { Alert, Button, Group, Modal, Radio, Stack, Text } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, Visibility } from "../api/client";
import { useCommon } from "../parts/messages";
import { Failure } from "../parts/states";
import { useEditor, useEditorState, useFaults } from "./editor";
import { useBuilder } from "./messages";
import { useFocusBack } from "./small";
import { saveNow } from "./sync";

const VISIBILITIES = [Visibility.PRIVATE, Visibility.SPACE, Visibility.EVERYONE];

export function Publish({ onClose }: { onClose: () => void }): ReactNode {
  const [t, common, editor] = [useBuilder(), useCommon(), useEditor()];
  const latest = useEditorState((state) => state.versions[0]);
  const faults = useFaults().length;
  const [visibility, setVisibility] = useState(latest?.visibility ?? Visibility.SPACE);
  useFocusBack();
  const publish = useMutation({
    meta: { inline: true },
    mutationFn: async () => {
      await saveNow(editor);
      const { name, saved } = editor.getState();
      const { versions } = await api.workflows.publishWorkflow({ name, visibility, revision: saved.revision });
      editor.setState({ versions });
      const { version } = versions[0]!;
      notifications.show({
        color: "green",
        message: version === latest?.version ? t.publishedAlready(version) : t.published(version),
      });
    },
    onSuccess: onClose,
  });
  return (
    <Modal opened title={t.publishVersion((latest?.version ?? 0n) + 1n)} onClose={onClose}>
      <Stack>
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
        <Failure error={publish.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            {common.cancel}
          </Button>
          <Button data-autofocus disabled={faults > 0} loading={publish.isPending} onClick={() => publish.mutate()}>
            {t.publish}
          </Button>
        </Group>
      </Stack>
    </Modal>
  );
}
