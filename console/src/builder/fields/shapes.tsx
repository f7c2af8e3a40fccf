/** Widgets for settings that are mappings, or that take one of several shapes. */
import { Input, SegmentedControl, Stack } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import type { Document } from "yaml";
import { toolsQuery } from "../../api/queries";
import { useEditorState } from "../editor";
import { useBuilder } from "../messages";
import type { Schema } from "../model/catalog";
import { followField, followSetKey, followStateKey } from "../model/renames";
import { asList, asMapping, asText, inline, isMapping, set } from "../model/yaml";
import { Ticked } from "../small";
import { Expression, Template, Yaml } from "./code";
import { labelled, nodeOf, useWrite, type FieldProps } from "./widget";
import { Entries } from "./lists";
import { Choice } from "./plain";

const JSON_TYPES = ["string", "number", "integer", "boolean", "array", "object"];

interface ModesProps {
  field: FieldProps;
  modes: Record<string, string>;
  mode: string;
  onChange: (mode: string) => void;
  children?: ReactNode;
}

export function Modes({ field, modes, mode, onChange, children }: ModesProps): ReactNode {
  const data = Object.entries(modes).map(([value, label]) => ({ value, label }));
  return (
    <Stack gap={6}>
      <div className="field-row" style={{ justifyContent: "space-between" }}>
        <Input.Label labelElement="div">{field.label}</Input.Label>
        <SegmentedControl size="xs" aria-label={field.label} data={data} value={mode} onChange={onChange} />
      </div>
      {children}
    </Stack>
  );
}

const bare = (field: FieldProps): FieldProps => ({ ...field, isBare: true, hint: undefined });
const inside = (field: FieldProps, key: string): FieldProps => ({
  ...field,
  path: [...field.path, key],
  value: asMapping(field.value)[key],
});

/** The types of a form's fields and of the state's keys. */
function ValueType(field: FieldProps): ReactNode {
  const state = useEditorState(({ catalog }) => catalog.file.properties?.state?.additionalProperties) as
    Schema | undefined;
  return <Choice {...field} schema={{ enum: state?.properties?.type?.enum, "x-default": "any" }} />;
}

/** A text is a template, and anything else keeps its type. */
function Binding(field: FieldProps): ReactNode {
  const [isText] = useState(field.value == null || typeof field.value === "string");
  return isText && typeof (field.value ?? "") === "string" ? <Template {...field} /> : <Yaml {...field} isShort />;
}

export function StartInput(field: FieldProps): ReactNode {
  const [t, put] = [useBuilder(), useWrite(field)];
  const isForm = isMapping(field.value);
  return (
    <Modes
      field={field}
      modes={{ chat: t.chat, form: t.form }}
      mode={isForm ? "form" : "chat"}
      onChange={(mode) => put(mode === "form" ? { form: { text: "string" } } : "chat")}
    >
      {isForm ? (
        <Entries
          {...bare(inside(field, "form"))}
          isKept
          blank={["field", "string"]}
          carry={(tree, outline, ...names) => followField(tree, outline, nodeOf(field.path), ...names)}
          beside={(entry) => <ValueType {...entry} />}
        />
      ) : (
        <Input.Description>
          <Ticked>{t.chatHint}</Ticked>
        </Input.Description>
      )}
    </Modes>
  );
}

export function Templates(field: FieldProps): ReactNode {
  const [t, put] = [useBuilder(), useWrite(field)];
  const hasFields = isMapping(field.value);
  const onChange = (mode: string): void =>
    put(
      mode === "fields"
        ? { output: field.value ?? "{{input}}" }
        : Object.values(asMapping(field.value)).find((it) => typeof it === "string"),
    );
  return (
    <Modes
      field={field}
      modes={{ text: t.text, fields: t.fields }}
      mode={hasFields ? "fields" : "text"}
      onChange={onChange}
    >
      {hasFields ? (
        <Entries {...bare(field)} blank={["field", ""]} below={(entry) => <Binding {...entry} />} />
      ) : (
        <Template {...bare(field)} />
      )}
    </Modes>
  );
}

/** One field for each parameter of the node's tool. */
export function Arguments(field: FieldProps): ReactNode {
  const t = useBuilder();
  const name = useEditorState((state) => state.outline.nodes.get(nodeOf(field.path))?.settings.tool);
  const tool = useQuery(toolsQuery).data?.find((it) => it.name === name);
  const { properties = {}, required = [] } = JSON.parse(tool?.parameters || "{}") as Schema;
  const [given, putAll] = [asMapping(field.value), useWrite(field)];
  const mode = isMapping(field.value) ? "fields" : field.value == null ? "input" : "text";
  const keys = [...new Set([...Object.keys(properties), ...Object.keys(given)])];
  return (
    <Modes
      field={field}
      modes={{ input: t.fromInput, fields: t.fields, ...(mode === "text" && { text: t.text }) }}
      mode={mode}
      onChange={(next) => putAll(next === "fields" ? {} : undefined)}
    >
      {mode === "input" && <Input.Description>{t.fromInputHint}</Input.Description>}
      {mode === "text" && <Template {...bare(field)} />}
      {mode === "fields" && !tool && (
        <Entries {...bare(field)} isKept blank={["name", ""]} below={(entry) => <Binding {...entry} />} />
      )}
      {mode === "fields" &&
        tool &&
        keys.map((key) => {
          const entry = { ...inside(field, key), schema: {}, label: key, isBare: true, hint: undefined };
          const isText = asList(properties[key]?.type ?? "string").includes("string");
          return (
            <Input.Wrapper
              key={key}
              {...labelled({ ...entry, isBare: false, hint: properties[key]?.description })}
              labelElement="div"
              labelProps={{ className: "code-input" }}
              withAsterisk={required.includes(key)}
            >
              {isText ? (
                <Binding {...entry} />
              ) : (
                <Yaml {...entry} isShort placeholder={asText(properties[key]?.type)} />
              )}
            </Input.Wrapper>
          );
        })}
    </Modes>
  );
}

export function AnswerSchema(field: FieldProps): ReactNode {
  const [t, put] = [useBuilder(), useWrite(field)];
  const schema = asMapping(field.value);
  const isPlain =
    isMapping(schema.properties) &&
    Object.values(schema.properties).every((it) => typeof asMapping(it).type === "string");
  const [wantsYaml, setYaml] = useState(field.value != null && !isPlain);
  const mode = wantsYaml ? "yaml" : field.value == null ? "text" : isPlain ? "fields" : "yaml";
  function onChange(next: string): void {
    setYaml(next === "yaml");
    if (next === "text") put(undefined);
    if (next === "fields" && field.value == null)
      put({ type: "object", properties: { answer: { type: "string" } }, required: ["answer"] });
  }
  function follow(tree: Document, old?: string, name?: string): void {
    const required = asList(schema.required).map(asText);
    const next =
      old === undefined ? [...required, name] : required.flatMap((key) => (key === old ? (name ?? []) : key));
    set(tree, [...field.path, "required"], inline(tree, next));
  }
  const modes = { text: t.text, ...((isPlain || field.value == null) && { fields: t.fields }), yaml: "YAML" };
  return (
    <Modes field={field} modes={modes} mode={mode} onChange={onChange}>
      {mode === "yaml" && <Yaml {...field} isBare placeholder="type: object" />}
      {mode === "fields" && (
        <Entries
          {...bare(inside(field, "properties"))}
          isKept
          blank={["field", { type: "string" }]}
          follow={follow}
          carry={(tree, outline, ...names) => followField(tree, outline, nodeOf(field.path), ...names)}
          beside={(entry) => <Choice {...inside(entry, "type")} schema={{ enum: JSON_TYPES }} />}
        />
      )}
    </Modes>
  );
}

export const Scripts = (field: FieldProps): ReactNode => (
  <Entries
    {...field}
    blank={["key", "input"]}
    carry={(tree, outline, ...names) => followSetKey(tree, outline, nodeOf(field.path), ...names)}
    below={(entry) => <Expression {...entry} language="javascript" />}
  />
);

export function State(field: FieldProps): ReactNode {
  const t = useBuilder();
  const first = (entry: FieldProps): ReactNode => (
    <div className="field-row">
      <Input.Description>{t.firstValue}</Input.Description>
      <div style={{ flex: 1 }}>
        <Yaml {...inside(entry, "default")} label={`${entry.label}: ${t.firstValue}`} isKept={false} isShort />
      </div>
    </div>
  );
  return (
    <Entries
      {...field}
      blank={["key", { type: "string" }]}
      carry={followStateKey}
      beside={(entry) => <ValueType {...inside(entry, "type")} />}
      below={first}
    />
  );
}
