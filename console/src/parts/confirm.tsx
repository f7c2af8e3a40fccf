import { Text } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useCommon } from "./messages";

/** Asks before something that cannot be undone. `action` labels the red button. */
export function confirm(question: { title: string; text: string; action: string }, onConfirm: () => void): void {
  modals.openConfirmModal({
    title: question.title,
    children: <Text size="sm">{question.text}</Text>,
    labels: { confirm: question.action, cancel: useCommon.now().back },
    confirmProps: { color: "red" },
    onConfirm,
  });
}
