/** What a page shows in place of data: that there is none, that it is on its way, or why it did not come. */
import { Alert, Button, Skeleton, Stack, Text, ThemeIcon } from "@mantine/core";
import { IconAlertTriangle, IconInbox, type Icon } from "@tabler/icons-react";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { errorText } from "../api/errors";
import { useCommon } from "./messages";

interface EmptyProps {
  icon?: Icon;
  title: string;
  hint?: string;
  children?: ReactNode;
}

export function Empty({ icon: Picture = IconInbox, title, hint, children }: EmptyProps): ReactNode {
  return (
    <Stack align="center" gap={6} py={40} px="md" ta="center">
      <ThemeIcon size={48} radius="xl" variant="light" mb={6}>
        <Picture size={24} stroke={1.6} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      {hint && (
        <Text size="sm" c="dimmed" maw={440} mb={children ? 8 : 0}>
          {hint}
        </Text>
      )}
      {children}
    </Stack>
  );
}

export function Loading(): ReactNode {
  return (
    <Stack role="status" aria-label={useCommon().loading} gap="sm" p="md">
      {["40%", "100%", "75%"].map((width) => (
        <Skeleton key={width} h={18} w={width} />
      ))}
    </Stack>
  );
}

/** Shows nothing without an error. */
export function Failure({ error, onRetry }: { error: unknown; onRetry?: () => void }): ReactNode {
  const t = useCommon();
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertTriangle size={18} />}>
      <div className="plain-text">{errorText(error)}</div>
      {onRetry && (
        <Button size="xs" variant="default" mt="xs" onClick={onRetry}>
          {t.tryAgain}
        </Button>
      )}
    </Alert>
  );
}

/** Data that has come stays on the page when a later fetch fails. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <Failure error={query.error} onRetry={() => void query.refetch()} /> : <Loading />;
}
