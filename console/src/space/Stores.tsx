import { Anchor, Stack } from "@mantine/core";
import { IconDatabase } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { api } from "../api/client";
import { storesQuery } from "../api/queries";
import { formatCount } from "../parts/format";
import { FormDialog } from "../parts/FormDialog";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { ModelSelect } from "../parts/ModelSelect";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { AddButton, DeleteButton } from "./actions";
import { useSpaceText } from "./messages";
import { NameInput } from "./NameInput";
import { StoreDocuments } from "./StoreDocuments";

function StoreDialog({ onMade, onClose }: { onMade: (name: string) => void; onClose: () => void }): ReactNode {
  const t = useSpaceText();
  const [name, setName] = useState("");
  const [model, setModel] = useState("");
  async function make(): Promise<void> {
    onMade((await api.vectorStores.createVectorStore({ name, model })).name);
    await refresh("stores");
  }
  return (
    <FormDialog
      title={t.newStore}
      action={useCommon().create}
      isValid={!!name.trim()}
      onSubmit={make}
      onClose={onClose}
    >
      <NameInput value={name} onChange={setName} />
      <ModelSelect label={t.embeddingModel} placeholder={t.builtInModel} value={model} onChange={setModel} />
    </FormDialog>
  );
}

export function Stores(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const query = useQuery(storesQuery);
  const [isAdding, setAdding] = useState(false);
  const [chosen, setChosen] = useState("");
  const open = query.data?.find(({ name }) => name === chosen) ?? query.data?.[0];
  const opener = (name: string): ReactNode => (
    <Anchor
      component="button"
      size="sm"
      fw={name === open?.name ? 700 : 400}
      aria-pressed={name === open?.name}
      onClick={() => setChosen(name)}
    >
      {name}
    </Anchor>
  );
  return (
    <Stack>
      <Section
        title={t.tabs.stores}
        hint={t.storesHint}
        actions={<AddButton label={t.newStore} onClick={() => setAdding(true)} />}
      >
        <Loaded query={query}>
          {(stores) => (
            <ListTable
              items={stores}
              keyOf={({ name }) => name}
              empty={<Empty icon={IconDatabase} title={t.noStores} />}
              columns={[
                { title: common.name, cell: ({ name }) => opener(name) },
                { title: t.embeddingModel, isMinor: true, cell: ({ model }) => model || t.builtInModel },
                { title: t.documents, kind: "number", cell: ({ documents }) => formatCount(documents) },
                { title: t.chunks, kind: "number", cell: ({ chunks }) => formatCount(chunks) },
                {
                  title: t.actions,
                  kind: "actions",
                  cell: ({ name }) => (
                    <DeleteButton
                      name={name}
                      text={t.deleteChunksHint}
                      changes={["stores"]}
                      onDelete={() => api.vectorStores.deleteVectorStore({ store: name })}
                    />
                  ),
                },
              ]}
            />
          )}
        </Loaded>
      </Section>
      {open && <StoreDocuments key={open.name} store={open.name} />}
      {isAdding && <StoreDialog onMade={setChosen} onClose={() => setAdding(false)} />}
    </Stack>
  );
}
