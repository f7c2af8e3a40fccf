/** Widgets for what a schema's own `type` says: texts, numbers, choices and switches. */
import { Input, Select, Slider, Switch, TagsInput, Textarea, TextInput } from "@mantine/core";
import { useState, type KeyboardEvent, type ReactNode } from "react";
import { useEditorState } from "../editor";
import { useBuilder } from "../messages";
import { nameFault } from "../model/wiring";
import { asList, asText, exactNumber, tidy } from "../model/yaml";
import { isEnter } from "../small";
import { labelled, useTyped, useWrite, type FieldProps } from "./widget";

const USUAL_SLIDER_END = 10;

export function Line(field: FieldProps): ReactNode {
  const put = useWrite(field);
  return (
    <TextInput
      {...labelled(field)}
      placeholder={asText(field.schema["x-default"])}
      value={asText(field.value)}
      onChange={(event) => put(event.currentTarget.value)}
    />
  );
}

export function Paragraph(field: FieldProps): ReactNode {
  const put = useWrite(field);
  return (
    <Textarea
      {...labelled(field)}
      autosize
      minRows={2}
      maxRows={14}
      value={asText(field.value)}
      onChange={(event) => put(event.currentTarget.value)}
    />
  );
}

export function Numeral(field: FieldProps): ReactNode {
  const t = useBuilder();
  const put = useWrite({ ...field, isKept: false });
  const [text, type] = useTyped(asText(field.value));
  const read = (typed: string): number | bigint | undefined =>
    /^-?(\d+\.?\d*|\.\d+)(e-?\d{1,2})?$/.test(typed.trim()) ? exactNumber(typed.trim()) : undefined;
  const isBad = (typed: string): boolean => typed.trim() !== "" && read(typed) === undefined;
  function onChange(typed: string): void {
    type(typed, isBad(typed) ? undefined : asText(read(typed)));
    if (!isBad(typed)) put(read(typed));
  }
  return (
    <TextInput
      {...labelled(field)}
      inputMode="decimal"
      placeholder={asText(field.schema["x-default"])}
      error={isBad(text) && t.notNumber}
      value={text}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}

export function Count(field: FieldProps): ReactNode {
  const put = useWrite(field);
  const canEdit = useEditorState((state) => state.canEdit);
  const count = Number(field.value ?? field.schema["x-default"]);
  const end = Math.min(field.schema["x-most"] ?? Infinity, Math.max(USUAL_SLIDER_END, count));
  return (
    <Input.Wrapper {...labelled(field)} labelElement="div">
      <div className="field-row">
        <Slider
          flex={1}
          min={1}
          max={end}
          label={null}
          thumbLabel={field.label}
          disabled={!canEdit}
          value={count}
          onChange={put}
        />
        <div style={{ width: 64 }}>
          <Numeral {...field} hint={undefined} isBare />
        </div>
      </div>
    </Input.Wrapper>
  );
}

export function Toggle(field: FieldProps): ReactNode {
  const put = useWrite(field);
  return (
    <Switch
      {...labelled(field)}
      checked={field.value === true}
      onChange={(event) => put(event.currentTarget.checked || undefined)}
    />
  );
}

export function Choice(field: FieldProps): ReactNode {
  const value = asText(field.value);
  const data = [...new Set([...(field.schema.enum ?? []), value])].filter((it): it is string => Boolean(it));
  return (
    <Select
      {...labelled(field)}
      placeholder={asText(field.schema["x-default"])}
      allowDeselect={false}
      data={data}
      value={value || null}
      onChange={useWrite(field)}
    />
  );
}

export function Tags({ options, ...field }: FieldProps & { options?: string[] }): ReactNode {
  const put = useWrite(field);
  return (
    <TagsInput
      {...labelled(field)}
      splitChars={[]}
      data={options}
      value={asList(field.value).map(asText)}
      onChange={(tags) => put(tags.length > 0 ? tags : undefined)}
    />
  );
}

interface NameProps {
  label: string;
  name: string;
  taken: string[];
  onRename: (name: string) => void;
  /** A mapping's key may hold what edges and paths cannot. */
  isFree?: boolean;
  className?: string;
}

/** Takes effect on Enter or on leaving, as other things follow a name and must not follow its halves. */
export function NameInput({ label, name, taken, onRename, isFree, className }: NameProps): ReactNode {
  const t = useBuilder();
  const [typed, setTyped] = useState<string>();
  const found = typed === undefined || tidy(typed) === name ? undefined : nameFault(typed, taken);
  const fault = isFree && found === "odd" ? (taken.includes(tidy(typed!)) ? "taken" : undefined) : found;
  function finish(): void {
    if (typed !== undefined && !fault && tidy(typed) !== name) onRename(tidy(typed));
    setTyped(undefined);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (isEnter(event) && !fault) finish();
    if (event.key !== "Escape" || typed === undefined) return;
    event.stopPropagation();
    setTyped(undefined);
  }
  return (
    <TextInput
      aria-label={label}
      className={className}
      flex={1}
      miw={0}
      autoComplete="off"
      value={typed ?? name}
      error={fault && t.nameFaults[fault]}
      onChange={(event) => setTyped(event.currentTarget.value)}
      onBlur={finish}
      onKeyDown={onKeyDown}
    />
  );
}
