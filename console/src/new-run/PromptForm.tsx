import {
  Button,
  Checkbox,
  CloseButton,
  Group,
  Input,
  MultiSelect,
  Paper,
  Select,
  SimpleGrid,
  Stack,
  Textarea,
  TextInput,
} from "@mantine/core";
import { IconChevronDown, IconChevronRight, IconPlus } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { presetsQuery } from "../api/queries";
import { DatasetInput } from "../parts/DatasetInput";
import { useCommon } from "../parts/messages";
import { ModelSelect } from "../parts/ModelSelect";
import { TemplateInput } from "../parts/TemplateInput";
import { changeSpec, hasTools, useDraft, type Draft } from "./draft";
import { useNewRun } from "./messages";
import { OnlyNames } from "./OnlyNames";
import { ModelSettings, OptionalNumber, ToolSettings } from "./settings";

function References(): ReactNode {
  const t = useNewRun();
  const common = useCommon();
  const references = useDraft((draft) => draft.references);
  const update = (change: (now: Draft["references"]) => Draft["references"]): void => {
    useDraft.setState((draft) => ({ references: change(draft.references) }));
  };
  return (
    <Stack gap="xs" role="group" aria-label={t.references}>
      <div>
        <Input.Label labelElement="div">{t.references}</Input.Label>
        <Input.Description>{t.referencesHint}</Input.Description>
      </div>
      {references.map((reference, index) => (
        // An upload under way must not land on another reference when one before it is removed.
        <Paper key={`${index} of ${references.length}`} withBorder p="sm">
          <Group mb="sm" align="flex-end" justify="space-between">
            <TextInput
              label={t.referenceName}
              value={reference.port}
              onChange={({ currentTarget: { value: port } }) =>
                update((now) => now.with(index, { ...reference, port }))
              }
            />
            <CloseButton aria-label={common.remove} onClick={() => update((now) => now.toSpliced(index, 1))} />
          </Group>
          <DatasetInput
            value={reference.dataset}
            onChange={(dataset) => update((now) => now.with(index, { ...now[index]!, dataset }))}
          />
        </Paper>
      ))}
      {references.every(({ dataset }) => dataset) && (
        <Button
          variant="default"
          size="xs"
          w="fit-content"
          leftSection={<IconPlus size={14} />}
          onClick={() => update((now) => [...now, { port: `reference_${now.length + 1}` }])}
        >
          {t.addReference}
        </Button>
      )}
    </Stack>
  );
}

function PresetSelect(): ReactNode {
  const t = useNewRun();
  const presets = useQuery(presetsQuery).data ?? [];
  function fillIn(name: string | null): void {
    const preset = presets.find((preset) => preset.name === name)?.spec;
    if (!preset) return;
    const { model, fallback, sampling, tools, maxTurns, maxOutputTokens } = preset;
    // A preset's system message is plain text, and a run's is a template.
    const system = preset.system.replace(/\{\{(?=\s*[^\s"{}][^{}\n]*\}\})/g, "\\{{");
    changeSpec({ model, fallback, sampling, tools, maxTurns, maxOutputTokens, system });
    useDraft.setState(({ edition }) => ({ edition: edition + 1 }));
  }
  if (presets.length === 0) return null;
  return (
    <Select
      size="xs"
      aria-label={t.preset}
      placeholder={t.preset}
      data={presets.map(({ name }) => name)}
      value={null}
      onChange={fillIn}
    />
  );
}

export function PromptForm(): ReactNode {
  const t = useNewRun();
  const { spec, dataset, edition } = useDraft();
  const [isOpen, setOpen] = useState(false);
  const columns = [...new Set(dataset?.columns)];
  const names = dataset ? [...columns, "dataset"] : [];
  return (
    <Stack gap="sm">
      <TemplateInput
        label={t.prompt}
        placeholder={dataset ? t.promptPlaceholder(columns.at(-1) ?? "") : t.taskPlaceholder}
        description={dataset && t.promptHint}
        minRows={5}
        withChips
        names={names}
        value={spec.prompt}
        onChange={(prompt) => changeSpec({ prompt })}
      />
      {dataset && <OnlyNames dataset={dataset} spec={spec} />}
      <TemplateInput
        label={t.system}
        minRows={1}
        names={names}
        value={spec.system}
        onChange={(system) => changeSpec({ system })}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <ModelSelect value={spec.model} onChange={(model) => changeSpec({ model })} />
        <SimpleGrid cols={2} spacing="sm">
          <OptionalNumber
            key={edition}
            label={t.answers}
            placeholder="1"
            min={1}
            max={100}
            value={spec.answers}
            onChange={(answers) => changeSpec({ answers })}
          />
          <TextInput
            label={t.outputColumn}
            placeholder="output_response"
            value={spec.outputColumn}
            onChange={(event) => changeSpec({ outputColumn: event.currentTarget.value })}
          />
        </SimpleGrid>
      </SimpleGrid>
      <ToolSettings spec={spec} onChange={changeSpec} />
      {hasTools(spec) && <References />}
      <Group justify="space-between">
        <Button
          variant="subtle"
          size="compact-sm"
          ml={-8}
          aria-expanded={isOpen}
          leftSection={isOpen ? <IconChevronDown size={15} /> : <IconChevronRight size={15} />}
          onClick={() => setOpen(!isOpen)}
        >
          {t.moreSettings}
        </Button>
        <PresetSelect />
      </Group>
      {isOpen && (
        <>
          <ModelSettings key={edition} spec={spec} onChange={changeSpec} />
          <Textarea
            label={t.schema}
            description={t.schemaHint}
            placeholder='{"type": "object", "properties": {"stars": {"type": "integer"}}, "required": ["stars"]}'
            autosize
            minRows={2}
            maxRows={16}
            spellCheck={false}
            classNames={{ input: "code-input" }}
            value={spec.schema}
            onChange={(event) => changeSpec({ schema: event.currentTarget.value })}
          />
          {dataset && (
            <>
              <MultiSelect
                label={t.fileColumns}
                description={t.fileColumnsHint}
                searchable
                limit={100}
                data={columns}
                value={spec.files}
                onChange={(files) => changeSpec({ files })}
              />
              <Checkbox label={t.perRow} checked={spec.perRow} onChange={() => changeSpec({ perRow: !spec.perRow })} />
            </>
          )}
        </>
      )}
    </Stack>
  );
}
