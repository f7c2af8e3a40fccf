/** The buttons that the space's lists share. Each is shown only to a key with the role for it. */
import { ActionIcon, Button } from "@mantine/core";
import { IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refresh } from "../api/cache";
import { Role } from "../api/client";
import { useRole } from "../api/queries";
import { confirm } from "../parts/confirm";
import { useCommon } from "../parts/messages";

export function AddButton({ label, onClick }: { label: string; onClick: () => void }): ReactNode {
  if (!useRole(Role.MEMBER)) return null;
  return (
    <Button size="xs" leftSection={<IconPlus size={14} />} onClick={onClick}>
      {label}
    </Button>
  );
}

export function EditButton({ name, onClick }: { name: string; onClick: () => void }): ReactNode {
  const t = useCommon();
  if (!useRole(Role.MEMBER)) return null;
  return (
    <ActionIcon variant="subtle" color="gray" aria-label={`${t.edit}: ${name}`} onClick={onClick}>
      <IconPencil size={16} />
    </ActionIcon>
  );
}

interface DeleteProps {
  name: string;
  /** What follows from it. */
  text: string;
  action?: string;
  onDelete: () => Promise<unknown>;
  /** The queries that it changes. */
  changes: string[];
}

export function DeleteButton({ name, text, action, onDelete, changes }: DeleteProps): ReactNode {
  const t = useCommon();
  const remove = useMutation({ mutationFn: onDelete, onSuccess: () => refresh(...changes) });
  const question = { title: `${action ?? t.delete}: ${name}`, text, action: action ?? t.delete };
  if (!useRole(Role.MEMBER)) return null;
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      aria-label={question.title}
      loading={remove.isPending}
      onClick={() => confirm(question, () => remove.mutate())}
    >
      <IconTrash size={16} />
    </ActionIcon>
  );
}
