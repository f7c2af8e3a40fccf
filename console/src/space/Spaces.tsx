import { Button, Group } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { api, type Space } from "../api/client";
import { spacesQuery, useSpace } from "../api/queries";
import { switchSpace } from "../api/session";
import { formatCredits } from "../parts/format";
import { FormDialog } from "../parts/FormDialog";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { Section } from "../parts/Page";
import { Loaded } from "../parts/states";
import { AddButton } from "./actions";
import { BalanceDialog } from "./BalanceDialog";
import { useSpaceText } from "./messages";
import { NameInput } from "./NameInput";

export function Spaces(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const current = useSpace();
  const [newName, setNewName] = useState<string>();
  const [changed, setChanged] = useState<Space>();
  async function make(): Promise<void> {
    await api.spaces.createSpace({ name: newName });
    await refresh("spaces");
  }
  const actions = (space: Space): ReactNode => (
    <Group gap={4} justify="flex-end">
      <Button variant="subtle" size="compact-sm" onClick={() => setChanged(space)}>
        {t.changeBalance}
      </Button>
      <Button
        variant="subtle"
        size="compact-sm"

        disabled={space.name === current?.name}
        onClick={() => switchSpace(space.name)}
      >
        {t.enter}
      </Button>
    </Group>
  );
  return (
    <Section
      title={t.tabs.spaces}
      hint={t.spacesHint}
      actions={<AddButton label={t.newSpace} onClick={() => setNewName("")} />}
    >
      <Loaded query={useQuery(spacesQuery)}>
        {(spaces) => (
          <ListTable
            items={spaces}
            keyOf={({ name }) => name}
            columns={[
              { title: common.name, cell: ({ name }) => name },
              {
                title: t.balance,
                kind: "number",
                cell: ({ balanceMicrocredits: left }) => (left === undefined ? common.noLimit : formatCredits(left)),
              },
              {
                title: t.spent,
                kind: "number",
                isMinor: true,
                cell: (space) => formatCredits(space.chargedMicrocredits),
              },
              { title: t.actions, kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
      {newName !== undefined && (
        <FormDialog
          title={t.newSpace}
          action={common.create}
          isValid={!!newName}
          onSubmit={make}
          onClose={() => setNewName(undefined)}
        >
          <NameInput value={newName} onChange={setNewName} hint={t.asciiName} />
        </FormDialog>
      )}
      {changed && <BalanceDialog space={changed} onClose={() => setChanged(undefined)} />}
    </Section>
  );
}
