import { ActionIcon, Badge, Button, Divider, Menu, SegmentedControl, Text, Title } from "@mantine/core";
import { useFileDialog } from "@mantine/hooks";
import { notifications } from "@mantine/notifications";
import {
  IconArrowBackUp,
  IconArrowForwardUp,
  IconChevronLeft,
  IconDots,
  IconDownload,
  IconHistory,
  IconTable,
  IconUpload,
  IconWand,
} from "@tabler/icons-react";
import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { saveAs } from "../api/download";
import { tidyUp } from "./actions";
import { useView } from "./canvas/viewport";
import { isDirty, replace, travel, useEditor, useEditorState, type EditorState } from "./editor";
import { Faults } from "./Faults";
import { readWorkflowFile, WORKFLOW_FILES } from "./files";
import { useBuilder } from "./messages";
import { Publish } from "./Publish";
import { IconButton } from "./small";
import { Versions } from "./Versions";

function Standing(): ReactNode {
  const t = useBuilder();
  const canEdit = useEditorState((state) => state.canEdit);
  const standing = useEditorState((state) =>
    state.isDeleted || (isDirty(state) && (state.conflict || state.error))
      ? "unsaved"
      : isDirty(state)
        ? "saving"
        : "saved",
  );
  if (!canEdit)
    return (
      <Badge color="gray" flex="none">
        {t.readOnly}
      </Badge>
    );
  return (
    <Text size="xs" flex="none" c={standing === "unsaved" ? "red" : "dimmed"}>
      {t.standings[standing]}
    </Text>
  );
}

function FileMenu(): ReactNode {
  const [t, editor, view] = [useBuilder(), useEditor(), useView()];
  const name = useEditorState((state) => state.name);
  const canEdit = useEditorState((state) => state.canEdit);
  const canRunFile = useEditorState((state) => state.versions.length > 0 || state.canEdit);
  async function load(file: File): Promise<void> {
    replace(editor, await readWorkflowFile(file), { files: {}, selected: [] });
    view.fit();
    notifications.show({ message: t.imported(file.name) });
  }
  const refuse = ({ message }: Error): void => void notifications.show({ color: "red", message });
  const dialog = useFileDialog({
    accept: WORKFLOW_FILES,
    multiple: false,
    resetOnOpen: true,
    onChange: (files) => void (files?.[0] && load(files[0]).catch(refuse)),
  });
  return (
    <Menu position="bottom-end" shadow="md">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" className="icon-button" aria-label={t.more}>
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {canEdit && (
          <Menu.Item leftSection={<IconUpload size={16} />} onClick={dialog.open}>
            {t.import}
          </Menu.Item>
        )}
        <Menu.Item
          leftSection={<IconDownload size={16} />}
          onClick={() => saveAs(`${name}.yaml`, editor.getState().content.text)}
        >
          {t.export}
        </Menu.Item>
        {canRunFile && (
          <Menu.Item
            leftSection={<IconTable size={16} />}
            component={Link}
            to={`/new?workflow=${encodeURIComponent(name)}`}
          >
            {t.runOverFile}
          </Menu.Item>
        )}
      </Menu.Dropdown>
    </Menu>
  );
}

function Steering(): ReactNode {
  const [t, editor, view] = [useBuilder(), useEditor(), useView()];
  const canUndo = useEditorState((state) => state.past.length > 0);
  const canRedo = useEditorState((state) => state.future.length > 0);
  const hasGraph = useEditorState((state) => state.view === "canvas" && state.outline.nodes.size > 0);
  function arrange(): void {
    tidyUp(editor);
    view.fit();
  }
  return (
    <>
      <IconButton icon={IconArrowBackUp} label={t.undo} disabled={!canUndo} onClick={() => travel(editor, "past")} />
      <IconButton
        icon={IconArrowForwardUp}
        label={t.redo}
        disabled={!canRedo}
        onClick={() => travel(editor, "future")}
      />
      <IconButton icon={IconWand} label={t.arrange} disabled={!hasGraph} onClick={arrange} />
      <Divider orientation="vertical" my={6} />
    </>
  );
}

export function Toolbar(): ReactNode {
  const [t, editor] = [useBuilder(), useEditor()];
  const name = useEditorState((state) => state.name);
  const view = useEditorState((state) => state.view);
  const canEdit = useEditorState((state) => state.canEdit);
  const isReadable = useEditorState((state) => state.outline.file !== undefined);
  const [dialog, setDialog] = useState<"publish" | "versions">();
  const views = [
    { value: "canvas", label: t.canvas, disabled: !isReadable },
    { value: "text", label: "YAML" },
  ];
  return (
    <div className="builder-toolbar">
      <ActionIcon
        component={Link}
        to="/workflows"
        variant="subtle"
        color="gray"
        className="icon-button"
        aria-label={t.allWorkflows}
      >
        <IconChevronLeft size={18} />
      </ActionIcon>
      <Title order={1} className="builder-name">
        {name}
      </Title>
      <Standing />
      <div style={{ flex: 1 }} />
      {canEdit && <Steering />}
      <SegmentedControl
        size="xs"
        flex="none"
        aria-label={t.view}
        data={views}
        value={view}
        onChange={(value) => editor.setState({ view: value as EditorState["view"] })}
      />
      <Faults />
      <Divider orientation="vertical" my={6} />
      <IconButton icon={IconHistory} label={t.versions} onClick={() => setDialog("versions")} />
      <FileMenu />
      {canEdit && (
        <Button size="compact-sm" h={30} px="md" flex="none" onClick={() => setDialog("publish")}>
          {t.publish}
        </Button>
      )}
      {dialog === "publish" && <Publish onClose={() => setDialog(undefined)} />}
      {dialog === "versions" && <Versions onClose={() => setDialog(undefined)} />}
    </div>
  );
}
