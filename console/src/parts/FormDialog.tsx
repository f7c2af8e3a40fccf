/** A dialog with one form, open while it is rendered. It closes when `onSubmit` succeeds, and shows why if not. */
import { Button, Group, Modal, Stack } from "@mantine/core";
import { useMutation } from "@tanstack/react-query";
import { useEffect, useState, type ReactNode } from "react";
import { useCommon } from "./messages";
import { Failure } from "./states";

interface Props {
  title: string;
  action: string;
  isValid: boolean;
  isWide?: boolean;
  onSubmit: () => Promise<unknown>;
  onClose: () => void;
  children: ReactNode;
}

/** Mantine gives the focus back only to the opener of a dialog that stays rendered. */
export function useFocusReturn(): void {
  const [opener] = useState(document.activeElement as HTMLElement | null);
  useEffect(() => () => opener?.focus({ preventScroll: true }), [opener]);
}

export function FormDialog({ title, action, isValid, isWide, onSubmit, onClose, children }: Props): ReactNode {
  const t = useCommon();
  const submit = useMutation({ mutationFn: onSubmit, onSuccess: onClose, meta: { inline: true } });
  useFocusReturn();
  return (
    <Modal opened title={title} size={isWide ? "xl" : "md"} closeOnClickOutside={false} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (isValid && !submit.isPending) submit.mutate();
        }}
      >
        <Stack gap="sm">
          {children}
          <Failure error={submit.error} />
          <Group justify="flex-end" gap="xs" mt="xs">
            <Button variant="default" onClick={onClose}>
              {t.cancel}
            </Button>
            <Button type="submit" disabled={!isValid} loading={submit.isPending}>
              {action}
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
