/** The settings that a run and a preset share. */
import { create } from "@bufbuild/protobuf";
import {
  Autocomplete,
  NumberInput,
  SimpleGrid,
  Switch,
  TagsInput,
  TextInput,
  type NumberInputProps,
} from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { SamplingSchema, ToolsSchema, type PromptSpec, type Sampling } from "../api/client";
import { modelsQuery } from "../api/queries";
import { ToolPicker } from "../parts/ToolPicker";
import { hasTools } from "./draft";
import { useNewRun } from "./messages";

interface Props {
  spec: PromptSpec;
  onChange: (change: Partial<PromptSpec>) => void;
}

interface NumberProps extends Omit<NumberInputProps, "value" | "onChange"> {
  value: number | undefined;
  onChange: (value: number | undefined) => void;
}

/** It keeps its own text, so that `0.` can be typed on the way to `0.5`. */
export function OptionalNumber({ value, onChange, ...rest }: NumberProps): ReactNode {
  return (
    <NumberInput
      hideControls
      allowNegative={false}
      allowDecimal={false}
      max={2 ** 31 - 1}
      isAllowed={({ floatValue = 0 }) => floatValue < 2 ** 31}
      defaultValue={value}
      onChange={(typed) => onChange(/\d/.test(String(typed)) ? Number(typed) : undefined)}
      {...rest}
    />
  );
}

export function ToolSettings({ spec, onChange }: Props): ReactNode {
  const t = useNewRun();
  const tools = spec.tools ?? create(ToolsSchema);
  return (
    <>
      <ToolPicker
        description={t.toolsHint}
        value={tools.names}
        onChange={(names) => onChange({ tools: { ...tools, names } })}
      />
      <Switch
        label={t.defaultTools}
        checked={tools.defaults}
        onChange={() => onChange({ tools: { ...tools, defaults: !tools.defaults } })}
      />
    </>
  );
}

export function ModelSettings({ spec, onChange }: Props): ReactNode {
  const t = useNewRun();
  const models = useQuery(modelsQuery).data?.map(({ name }) => name);
  const sampling = spec.sampling ?? create(SamplingSchema);
  const sample = (change: Partial<Sampling>): void => onChange({ sampling: { ...sampling, ...change } });
  return (
    <SimpleGrid cols={{ base: 2, sm: 3 }} spacing="sm">
      <OptionalNumber
        label={t.maxOutputTokens}
        placeholder="1000"
        min={1}
        value={spec.maxOutputTokens}
        onChange={(maxOutputTokens) => onChange({ maxOutputTokens })}
      />
      <OptionalNumber
        label={t.maxTurns}
        placeholder="25"
        min={1}
        disabled={!hasTools(spec)}
        value={spec.maxTurns}
        onChange={(maxTurns) => onChange({ maxTurns })}
      />
      <Autocomplete
        label={t.reasoningEffort}
        data={["low", "medium", "high"]}
        value={sampling.reasoningEffort}
        onChange={(reasoningEffort) => sample({ reasoningEffort })}
      />
      <OptionalNumber
        label={t.temperature}
        allowDecimal
        value={sampling.temperature}
        onChange={(temperature) => sample({ temperature })}
      />
      <OptionalNumber label="Top p" allowDecimal max={1} value={sampling.topP} onChange={(topP) => sample({ topP })} />
      <OptionalNumber label="Top k" value={sampling.topK} onChange={(topK) => sample({ topK })} />
      <TextInput
        label={t.seed}
        inputMode="numeric"
        value={String(sampling.seed ?? "")}
        onChange={({ currentTarget: { value } }) =>
          /^\d{0,18}$/.test(value) && sample({ seed: value ? BigInt(value) : undefined })
        }
      />
      <TagsInput label={t.stop} splitChars={[]} value={sampling.stop} onChange={(stop) => sample({ stop })} />
      <TagsInput
        label={t.fallback}
        data={models}
        value={spec.fallback}
        onChange={(fallback) => onChange({ fallback })}
      />
    </SimpleGrid>
  );
}
