import { Button, Group, Menu, Text } from "@mantine/core";
import { IconAlertTriangle, IconCircleCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";

import { focusSettings, useView } from "./canvas/viewport";
import { useEditor, useFaults, type Finding } from "./editor";
import { useBuilder } from "./messages";
import { Ticked } from "./small";

const MOST_LISTED = 100;

/** All of the server's faults. Each leads to its node, or else to its line. */
export function Faults(): ReactNode {
  const [t, editor, view] = [useBuilder(), useEditor(), useView()];
  const faults = useFaults();
  function goTo({ node, line }: Finding): void {
    const state = editor.getState();
    const isStray = (message: string): boolean =>
      state.outline.strays.some(({ text }) => message.includes(`\`${text}\``));
    const isOnCanvas = state.outline.nodes.has(node) && !faults.some((it) => it.line === line && isStray(it.message));
    if (state.view === "text" || !isOnCanvas) return editor.setState({ view: "text", spot: { line } });
    editor.setState({ selected: [node], tab: "settings" });
    view.reveal(node);
    focusSettings(editor);
  }
  if (faults.length === 0) {
    return (
      <Group gap={4} px={6} wrap="nowrap" c="dimmed">
        <IconCircleCheck size={16} color="var(--good)" />
        <Text size="sm" className="roomy-only">
          {t.noFaults}
        </Text>
      </Group>
    );
  }
  return (
    <Menu position="bottom-end" width={420} shadow="md" returnFocus={false}>
      <Menu.Target>
        <Button size="compact-sm" h={30} variant="light" color="red" leftSection={<IconAlertTriangle size={15} />}>
          {t.faults(faults.length)}
        </Button>
      </Menu.Target>
      <Menu.Dropdown mah="60vh" style={{ overflowY: "auto" }}>
        {faults.slice(0, MOST_LISTED).map((fault, index) => (
          <Menu.Item key={index} className="plain-text" onClick={() => goTo(fault)}>
            <b>{fault.node || t.line(fault.line)}</b> <Ticked>{fault.message}</Ticked>
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
