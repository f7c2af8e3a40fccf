import { Alert, Badge, Code, Group, Radio, Stack, TextInput } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { api, Role, type Key } from "../api/client";
import { callerQuery } from "../api/queries";
import { useLanguage } from "../language";
import { Copy } from "../parts/Copy";
import { formatTime } from "../parts/format";
import { FormDialog } from "../parts/FormDialog";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { useShell } from "../shell/messages";
import { AddButton, DeleteButton } from "./actions";
import { useSpaceText } from "./messages";

const ROLES = [Role.VIEWER, Role.MEMBER, Role.OWNER, Role.ADMINISTRATOR] as const;

function KeyDialog({
  highest,
  onMade,
  onClose,
}: {
  highest: Role;
  onMade: (secret: string) => void;
  onClose: () => void;
}): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const { roles } = useShell();
  const [name, setName] = useState("");
  const [role, setRole] = useState(Role.MEMBER);
  async function make(): Promise<void> {
    onMade((await api.spaces.createKey({ name, role })).secret);
    await refresh("keys");
  }
  return (
    <FormDialog title={t.newKey} action={common.create} isValid onSubmit={make} onClose={onClose}>
      <TextInput
        data-autofocus
        label={common.name}
        value={name}
        onChange={(event) => setName(event.currentTarget.value)}
      />
      <Radio.Group label={t.role} value={String(role)} onChange={(value) => setRole(Number(value))}>
        <Stack gap="xs" mt={6}>
          {ROLES.filter((role) => role <= highest).map((role) => (
            <Radio key={role} value={String(role)} label={roles[role]} description={t.roleHints[role]} />
          ))}
        </Stack>
      </Radio.Group>
    </FormDialog>
  );
}

export function Keys(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const { roles } = useShell();
  const { language } = useLanguage();
  const caller = useQuery(callerQuery).data!;
  const query = useQuery({ queryKey: ["keys"], queryFn: async () => (await api.spaces.listKeys({})).keys });
  const [isAdding, setAdding] = useState(false);
  const [secret, setSecret] = useState("");
  const nameOf = (key: Key): ReactNode => (
    <Group gap="xs">
      {key.name || "—"}
      {key.id === caller.id && <Badge>{t.thisKey}</Badge>}
      {key.revoked && <Badge color="gray">{t.revoked}</Badge>}
    </Group>
  );
  const revoke = (key: Key): ReactNode =>
    !key.revoked &&
    key.role <= caller.role && (
      <DeleteButton
        name={key.name || key.id}
        action={t.revoke}
        text={key.id === caller.id ? t.revokeOwnHint : t.revokeHint}
        changes={["keys"]}
        onDelete={() => api.spaces.revokeKey({ keyId: key.id })}
      />
    );
  return (
    <Section
      title={t.tabs.keys}
      hint={t.keysHint}
      actions={<AddButton label={t.newKey} onClick={() => setAdding(true)} />}
    >
      {secret && (
        <Alert
          color="teal"
          title={t.secretOnce}
          withCloseButton
          closeButtonLabel={common.close}
          onClose={() => setSecret("")}
        >
          <Group gap="xs" wrap="nowrap">
            <Code className="plain-text" style={{ userSelect: "all" }}>
              {secret}
            </Code>
            <Copy text={secret} />
          </Group>
        </Alert>
      )}
      <Loaded query={query}>
        {(keys) => (
          <ListTable
            items={keys}
            keyOf={({ id }) => id}
            empty={<Empty icon={IconKey} title={t.noKeys} />}
            columns={[
              { title: common.name, cell: nameOf },
              { title: t.role, cell: (key) => roles[key.role] },
              { title: "ID", isMinor: true, cell: (key) => key.id },
              { title: t.created, isMinor: true, cell: (key) => formatTime(key.createTime, language) },
              { title: t.actions, kind: "actions", cell: revoke },
            ]}
          />
        )}
      </Loaded>
      {isAdding && <KeyDialog highest={caller.role} onMade={setSecret} onClose={() => setAdding(false)} />}
    </Section>
  );
}
