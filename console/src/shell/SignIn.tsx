import { Box, Button, Center, Checkbox, Paper, PasswordInput, Stack, Text, Title } from "@mantine/core";
import { Code } from "@connectrpc/connect";
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { errorText, hasCode } from "../api/errors";
import { signIn, useSession } from "../api/session";
import logo from "./logo.svg";
import { PreferencesMenu } from "./menus";
import { useShell } from "./messages";

export function SignIn(): ReactNode {
  const t = useShell();
  const { wasRefused } = useSession();
  const [text, setText] = useState("");
  const [remember, setRemember] = useState(false);
  const check = useMutation({
    meta: { inline: true },
    mutationFn: async () => {
      // The server prints its first key as a whole assignment, and people copy the line.
      const key = text.trim().replace(/^ROWCALL_TOKEN=/, "");
      // A header holds only ASCII, and a key that was typed with a Korean input method is not.
      if (/[^ -~]/.test(key)) throw new Error(t.refused);
      await api.spaces.getCaller({}, { headers: { authorization: `Bearer ${key}` } });
      signIn(key, remember);
    },
  });
  const isRefused = hasCode(check.error, Code.Unauthenticated) || (wasRefused && check.isIdle);
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper
        component="form"
        withBorder
        shadow="sm"
        p="xl"
        w={420}
        onSubmit={(event) => {
          event.preventDefault();
          check.mutate();
        }}
      >
        <Stack>
          <Stack align="center" gap={6} mb="xs" ta="center">
            <img src={logo} alt="" width={44} height={44} />
            <Title order={1}>Rowcall</Title>
            <Text size="sm" c="dimmed">
              {t.tagline}
            </Text>
          </Stack>
          <PasswordInput
            label={t.key}
            description={t.keyHint}
            autoFocus
            autoComplete="current-password"
            value={text}
            error={isRefused ? t.refused : check.error && errorText(check.error)}
            onChange={(event) => setText(event.currentTarget.value)}
          />
          <Checkbox label={t.remember} checked={remember} onChange={() => setRemember(!remember)} />
          <Button type="submit" loading={check.isPending} disabled={!text.trim()}>
            {t.signIn}
          </Button>
        </Stack>
      </Paper>
      <Box pos="absolute" top={9} right={16}>
        <PreferencesMenu />
      </Box>
    </Center>
  );
}
