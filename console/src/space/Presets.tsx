import { create } from "@bufbuild/protobuf";
import { SimpleGrid, Text, Textarea } from "@mantine/core";
import { IconAdjustments } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import { api, PresetSchema, PromptSpecSchema, type Preset, type PromptSpec } from "../api/client";
import { presetsQuery } from "../api/queries";
import { hasTools } from "../new-run/draft";
import { useNewRun } from "../new-run/messages";
import { ModelSettings, ToolSettings } from "../new-run/settings";
import { FormDialog } from "../parts/FormDialog";
import { ListTable } from "../parts/ListTable";
import { useCommon } from "../parts/messages";
import { ModelSelect } from "../parts/ModelSelect";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { AddButton, DeleteButton, EditButton } from "./actions";
import { useSpaceText } from "./messages";
import { NameInput } from "./NameInput";

function PresetDialog({ preset, onClose }: { preset: Preset; onClose: () => void }): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const { system } = useNewRun();
  const [name, setName] = useState(preset.name);
  const [spec, setSpec] = useState(preset.spec ?? create(PromptSpecSchema));
  const change = (change: Partial<PromptSpec>): void => setSpec({ ...spec, ...change });
  const isTaken = useQuery(presetsQuery).data?.some((other) => other.name === name.trim()) && !preset.name;
  async function save(): Promise<void> {
    await api.workflows.savePreset({
      name: name.trim(),
      spec: hasTools(spec) ? spec : { ...spec, tools: undefined, maxTurns: undefined },
    });
    await refresh("presets");
  }
  return (
    <FormDialog
      isWide
      title={preset.name || t.newPreset}
      action={common.save}
      isValid={!!name.trim() && !!spec.model && !isTaken}
      onSubmit={save}
      onClose={onClose}
    >
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <NameInput value={name} onChange={setName} isTaken={isTaken} isFixed={!!preset.name} />
        <ModelSelect value={spec.model} onChange={(model) => change({ model })} />
      </SimpleGrid>
      <Textarea
        label={system}
        autosize
        minRows={3}
        maxRows={12}
        value={spec.system}
        onChange={(event) => change({ system: event.currentTarget.value })}
      />
      <ToolSettings spec={spec} onChange={change} />
      <ModelSettings spec={spec} onChange={change} />
    </FormDialog>
  );
}

export function Presets(): ReactNode {
  const t = useSpaceText();
  const common = useCommon();
  const { system } = useNewRun();
  const [edited, setEdited] = useState<Preset>();
  const actions = (preset: Preset): ReactNode => (
    <>
      <EditButton name={preset.name} onClick={() => setEdited(preset)} />
      <DeleteButton
        name={preset.name}
        text={t.deleteNamedHint}
        changes={["presets"]}
        onDelete={() => api.workflows.deletePreset({ name: preset.name })}
      />
    </>
  );
  return (
    <Section
      title={t.tabs.presets}
      hint={t.presetsHint}
      actions={<AddButton label={t.newPreset} onClick={() => setEdited(create(PresetSchema))} />}
    >
      <Loaded query={useQuery(presetsQuery)}>
        {(presets) => (
          <ListTable
            items={presets}
            keyOf={({ name }) => name}
            empty={<Empty icon={IconAdjustments} title={t.noPresets} />}
            columns={[
              { title: common.name, cell: ({ name }) => name },
              { title: common.model, cell: ({ spec }) => spec?.model },
              {
                title: system,
                isMinor: true,
                width: "50%",
                cell: ({ spec }) => (
                  <Text size="sm" c="dimmed" lineClamp={1}>
                    {spec?.system}
                  </Text>
                ),
              },
              { title: t.actions, kind: "actions", cell: actions },
            ]}
          />
        )}
      </Loaded>
      {edited && <PresetDialog preset={edited} onClose={() => setEdited(undefined)} />}
    </Section>
  );
}
