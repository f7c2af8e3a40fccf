/** Widgets that choose among what the space has: models, presets, vector stores and tools. */
import { Anchor, Select, Stack, Switch } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { modelsQuery, presetsQuery, storesQuery, toolsQuery } from "../../api/queries";
import { useCommon } from "../../parts/messages";
import { ModelSelect } from "../../parts/ModelSelect";
import { toolLabel, ToolPicker } from "../../parts/ToolPicker";
import { change, useEditor } from "../editor";
import { useBuilder } from "../messages";
import { append, asList, asText, isMapping, set } from "../model/yaml";
import { Yaml } from "./code";
import { labelled, useWrite, type FieldProps } from "./widget";
import { Tags } from "./plain";

export function Model(field: FieldProps): ReactNode {
  const name = field.isBare ? { label: null, "aria-label": field.label } : { label: field.label };
  return <ModelSelect {...name} value={asText(field.value)} onChange={useWrite(field)} />;
}

export function Models(field: FieldProps): ReactNode {
  return <Tags {...field} options={useQuery(modelsQuery).data?.map((model) => model.name)} />;
}

function Saved({ all = [], page, ...field }: FieldProps & { all?: { name: string }[]; page: string }): ReactNode {
  const [t, common, name] = [useBuilder(), useCommon(), asText(field.value)];
  const data = [...new Set([...all.map((it) => it.name), name])].filter(Boolean);
  const link = (
    <Anchor component={Link} inherit to={`/space/${page}`}>
      {t.manageInSpace}
    </Anchor>
  );
  return (
    <Select
      {...labelled(field)}
      description={link}
      searchable
      placeholder={t.choose}
      nothingFoundMessage={common.nothingFound}
      data={data}
      value={name || null}
      onChange={useWrite(field)}
    />
  );
}

export const Preset = (field: FieldProps): ReactNode => (
  <Saved {...field} all={useQuery(presetsQuery).data} page="presets" />
);
export const Store = (field: FieldProps): ReactNode => (
  <Saved {...field} all={useQuery(storesQuery).data} page="stores" />
);

export function Tool(field: FieldProps): ReactNode {
  const [t, common, name] = [useBuilder(), useCommon(), asText(field.value)];
  const tools = useQuery(toolsQuery).data ?? [];
  const chosen = tools.find((tool) => tool.name === name);
  const data = tools.map((tool) => ({ value: tool.name, label: toolLabel(tool), disabled: tool.fault !== "" }));
  if (name && !chosen) data.push({ value: name, label: name, disabled: false });
  return (
    <Select
      {...labelled(field)}
      description={chosen?.description}
      error={chosen?.fault}
      searchable
      allowDeselect={false}
      placeholder={t.choose}
      nothingFoundMessage={common.nothingFound}
      data={data.sort((first, second) => Number(first.disabled) - Number(second.disabled))}
      value={name || null}
      onChange={useWrite(field)}
    />
  );
}

export function Tools(field: FieldProps): ReactNode {
  const t = useBuilder();
  const [editor, put, entries] = [useEditor(), useWrite(field), asList(field.value)];
  const names = entries.filter((entry) => typeof entry === "string");
  const hasDefaults = entries.includes(true);
  function choose(defaults: boolean, chosen: string[]): void {
    const wanted = [...(defaults ? [true] : []), ...chosen];
    if (!entries.some(isMapping)) return put(chosen.length > 0 ? wanted : defaults || (field.isKept ? [] : undefined));
    // Custom tools that are written here stay as they are.
    change(editor, (tree) => {
      if (!Array.isArray(field.value)) set(tree, field.path, entries);
      for (const [index, entry] of [...entries.entries()].reverse())
        if (!isMapping(entry)) set(tree, [...field.path, index], undefined);
      for (const entry of wanted) append(tree, field.path, entry);
    });
  }
  return (
    <Stack gap={8}>
      <ToolPicker label={field.label} value={names} onChange={(chosen) => choose(hasDefaults, chosen)} />
      <Switch
        size="xs"
        label={t.defaultTools}
        checked={hasDefaults}
        onChange={(event) => choose(event.currentTarget.checked, names)}
      />
      {entries.map(
        (entry, index) =>
          isMapping(entry) && (
            <Yaml
              key={index}
              {...field}
              isKept={false}
              hint={undefined}
              label={t.customTool}
              path={Array.isArray(field.value) ? [...field.path, index] : field.path}
            />
          ),
      )}
    </Stack>
  );
}
