/** What stands between the user and a saved draft: a clash, a deletion or an error. */
import { Alert, Button, Group, type MantineColor } from "@mantine/core";
import { notifications } from "@mantine/notifications";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Workflow } from "../api/client";
import { errorText } from "../api/errors";
import { useEditor, useEditorState } from "./editor";
import { createWorkflow } from "./files";
import { useBuilder } from "./messages";
import { Ticked } from "./small";
import { receive, referencesOf, sync } from "./sync";

export function Notice({
  color,
  text,
  children,
}: {
  color: MantineColor;
  text: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <Alert color={color} radius={0} py={8} px="md" className="builder-notice">
      <Group justify="space-between" gap="xs">
        <span style={{ flex: "1 1 320px" }}>
          <Ticked>{text}</Ticked>
        </span>
        <Group gap="xs">{children}</Group>
      </Group>
    </Alert>
  );
}

function Conflict({ theirs, clashes }: { theirs: Workflow; clashes: string[] }): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  function settle(winner: "mine" | "theirs"): void {
    receive(editor, theirs, winner);
    void sync(editor);
  }
  const keepBoth = useMutation({
    mutationFn: async () => {
      const { name, content } = editor.getState();
      const copy = (number: number): string => `${[...name].slice(0, 58).join("")} ${number}`;
      let number = 2;
      while (!(await createWorkflow(copy(number), content.text, referencesOf(content)))) number++;
      settle("theirs");
      notifications.show({ message: t.copied(copy(number)), autoClose: false });
    },
  });
  const places = clashes
    .slice(0, 4)
    .map((path) => (path === "#" ? t.comments : path ? `\`${path.replace(/^nodes\./, "")}\`` : "YAML"));
  return (
    <Notice color="orange" text={t.conflict(places.join(", ") + (clashes.length > places.length ? ", …" : ""))}>
      <Button size="xs" variant="default" onClick={() => settle("mine")}>
        {t.keepMine}
      </Button>
      <Button size="xs" variant="default" onClick={() => settle("theirs")}>
        {t.keepTheirs}
      </Button>
      <Button size="xs" loading={keepBoth.isPending} onClick={() => keepBoth.mutate()}>
        {t.keepBoth}
      </Button>
    </Notice>
  );
}

export function Notices(): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const conflict = useEditorState((state) => state.conflict);
  const error = useEditorState((state) => state.error);
  const isDeleted = useEditorState((state) => state.isDeleted);
  const canEdit = useEditorState((state) => state.canEdit);
  function saveAgain(): void {
    editor.setState({ saved: { text: "", files: {}, revision: 0n }, conflict: undefined });
    void sync(editor);
  }
  if (error) return <Notice color="red" text={`${errorText(error)} ${t.keepsTrying}`} />;
  if (isDeleted) {
    return (
      <Notice color="red" text={t.wasDeleted}>
        {canEdit && (
          <Button size="xs" onClick={saveAgain}>
            {t.saveAgain}
          </Button>
        )}
      </Notice>
    );
  }
  return conflict && <Conflict {...conflict} />;
}
