/** Chooses a setting's widget: by `x-widget`, or else by its type. A value that the widget cannot show is edited as YAML. */
import { memo, useState, type ComponentType, type ReactNode } from "react";
import type { Schema } from "../model/catalog";
import { asList, isMapping, json } from "../model/yaml";
import { Expression, PathInput, Python, StateKey, Template, Yaml } from "./code";
import { FileUpload, StoredDataset } from "./datasets";
import type { FieldProps } from "./widget";
import { Parts } from "./lists";
import { Model, Models, Preset, Store, Tool, Tools } from "./pickers";
import { Choice, Count, Line, Numeral, Paragraph, Tags, Toggle } from "./plain";
import { AnswerSchema, Arguments, Scripts, StartInput, State, Templates } from "./shapes";

type Widget = [ComponentType<FieldProps>, fits: (value: unknown) => boolean];

const isText = (value: unknown): boolean => typeof value === "string";
const isNumber = (value: unknown): boolean => typeof value === "number" || typeof value === "bigint";
const isTexts = (value: unknown): boolean => asList(value).every(isText);
const isTextOrMapping = (value: unknown): boolean => isText(value) || isMapping(value);
const always = (): boolean => true;

const WIDGETS = new Map<unknown, Widget>(
  Object.entries({
    string: [Line, isText],
    number: [Numeral, isNumber],
    integer: [Numeral, isNumber],
    boolean: [Toggle, (value) => typeof value === "boolean"],
    enum: [Choice, isText],
    texts: [Tags, isTexts],
    text: [Paragraph, isText],
    slider: [Count, isNumber],
    template: [Template, isText],
    templates: [Templates, isTextOrMapping],
    arguments: [Arguments, isTextOrMapping],
    path: [PathInput, isText],
    state: [State, isMapping],
    state_key: [StateKey, isText],
    cel: [(field) => <Expression {...field} language="cel" />, always],
    javascript: [(field) => <Expression {...field} language="javascript" />, always],
    scripts: [Scripts, isMapping],
    python: [Python, isText],
    json_schema: [AnswerSchema, always],
    form: [StartInput, (value) => value === "chat" || isMapping(value)],
    cases: [(field) => <Parts {...field} side="handle" />, Array.isArray],
    ports: [(field) => <Parts {...field} side="port" />, Array.isArray],
    model: [Model, isText],
    models: [Models, isTexts],
    preset: [Preset, isText],
    vector_store: [Store, isText],
    tool: [Tool, isText],
    tools: [Tools, always],
    dataset: [StoredDataset, isText],
    table_file: [FileUpload, isText],
    document_file: [(field) => <FileUpload {...field} documentsOnly />, isText],
    rows: [(field) => <Yaml {...field} placeholder={"- column: value\n- column: value"} />, always],
  } satisfies Record<string, Widget>),
);

function kindOf(schema: Schema): string {
  const types = asList(schema.type)
    .filter((type) => type !== "null")
    .join();
  return schema.enum ? "enum" : types === "string,array" ? "texts" : types;
}

function Chosen(field: FieldProps): ReactNode {
  const [Own, fits] = WIDGETS.get(field.schema["x-widget"]) ?? WIDGETS.get(kindOf(field.schema)) ?? [Yaml, always];
  // YAML that is being typed passes through values that would fit.
  const [isTypingYaml, setTypingYaml] = useState(false);
  if (!isTypingYaml && (field.value == null || fits(field.value))) return <Own {...field} />;
  return (
    <div onFocus={() => setTypingYaml(true)} onBlur={() => setTypingYaml(false)}>
      <Yaml {...field} />
    </div>
  );
}

const gist = ({ path, value, label, isBare }: FieldProps): string => json([path, value, label, isBare]);

/** Typing in one field does not draw the others again. */
export const Field = memo(Chosen, (before, now) => gist(before) === gist(now));
