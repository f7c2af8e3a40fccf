import { Container, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

interface Props {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

function Heading({ title, hint, actions, order }: Omit<Props, "children"> & { order: 1 | 2 }): ReactNode {
  return (
    <Group justify="space-between" align={hint ? "flex-start" : "center"} gap="sm">
      <div style={{ flex: hint ? "1 1 220px" : "1 1 80px", minWidth: 0, overflowWrap: "anywhere" }}>
        <Title order={order}>{title}</Title>
        {hint && (
          <Text component="div" size="sm" c="dimmed" mt={order === 1 ? 4 : 2}>
            {hint}
          </Text>
        )}
      </div>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Page({ children, isWide, ...heading }: Props & { isWide?: boolean }): ReactNode {
  useDocumentTitle(`${heading.title} · Rowcall`);
  return (
    <Container size={isWide ? 1800 : 1200} py="lg">
      <Stack>
        <Heading order={1} {...heading} />
        {children}
      </Stack>
    </Container>
  );
}

export function Section({ children, ...heading }: Props): ReactNode {
  return (
    <Paper component="section" aria-label={heading.title} withBorder p="md" miw={0}>
      <Stack gap="sm">
        <Heading order={2} {...heading} />
        {children}
      </Stack>
    </Paper>
  );
}
