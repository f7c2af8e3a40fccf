/** Widgets for templates, expressions and code, which offer the names that their node can read. */
import { ActionIcon, Autocomplete, Menu, Textarea } from "@mantine/core";
import { IconBraces } from "@tabler/icons-react";
import { useRef, useState, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { TemplateInput } from "../../parts/TemplateInput";
import { useEditor, useEditorState } from "../editor";
import { useBuilder } from "../messages";
import { stateKeys } from "../model/wiring";
import { asText, copyOf, fragment, parse } from "../model/yaml";
import { useColumns } from "./datasets";
import { labelled, useNames, useTyped, useWrite, type FieldProps } from "./widget";

const CODE = {
  autosize: true,
  maxRows: 24,
  spellCheck: false,
  autoCapitalize: "off",
  classNames: { input: "code-input" },
};

export function Template(field: FieldProps): ReactNode {
  const names = [...useColumns(field.path), ...useNames(field.path, "template")];
  const isShort = field.isBare && field.path.length > 3;
  const [hasFocus, setFocus] = useState(false);
  return (
    <TemplateInput
      {...labelled(field)}
      minRows={isShort ? 1 : 3}
      placeholder={asText(field.schema["x-default"])}
      names={names}
      withChips={hasFocus && !isShort}
      onFocus={() => setFocus(true)}
      value={asText(field.value)}
      onChange={useWrite(field)}
    />
  );
}

export function Expression({ language, ...field }: FieldProps & { language: "cel" | "javascript" }): ReactNode {
  const t = useBuilder();
  const [put, names, text] = [useWrite(field), useNames(field.path, language), asText(field.value)];
  const area = useRef<HTMLTextAreaElement>(null);
  function insert(name: string): void {
    const { selectionStart, selectionEnd } = area.current!;
    flushSync(() => put(text.slice(0, selectionStart) + name + text.slice(selectionEnd)));
    area.current!.focus();
    area.current!.setSelectionRange(selectionStart + name.length, selectionStart + name.length);
  }
  const menu = (
    <Menu position="bottom-end" returnFocus={false}>
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" size="sm" aria-label={t.insertName}>
          <IconBraces size={15} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown mah={280} style={{ overflowY: "auto" }}>
        {names.map((name) => (
          <Menu.Item key={name} className="code-input" onClick={() => insert(name)}>
            {name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
  return (
    <Textarea
      {...labelled(field)}
      {...CODE}
      ref={area}
      placeholder={language === "cel" ? "CEL" : "JavaScript"}
      rightSection={names.length > 0 && menu}
      value={text}
      onChange={(event) => put(event.currentTarget.value)}
    />
  );
}

export function Python(field: FieldProps): ReactNode {
  const put = useWrite(field);
  return (
    <Textarea
      {...labelled(field)}
      {...CODE}
      minRows={8}
      value={asText(field.value)}
      onChange={(event) => put(event.currentTarget.value)}
    />
  );
}

export function PathInput(field: FieldProps): ReactNode {
  return (
    <Autocomplete
      {...labelled(field)}
      data={useNames(field.path, "path")}
      value={asText(field.value)}
      onChange={useWrite(field)}
    />
  );
}

export function StateKey(field: FieldProps): ReactNode {
  const keys = stateKeys(useEditorState((state) => state.outline)).filter((key) => key !== field.value);
  return <Autocomplete {...labelled(field)} data={keys} value={asText(field.value)} onChange={useWrite(field)} />;
}

/** Any value at all. The file keeps the last text that parsed. */
export function Yaml({
  placeholder,
  isShort,
  ...field
}: FieldProps & { placeholder?: string; isShort?: boolean }): ReactNode {
  const [editor, put] = [useEditor(), useWrite(field)];
  const stored = (text: string): string => fragment(text, field.path);
  const [text, type] = useTyped(stored(useEditorState((state) => state.content.text)));
  const faultOf = (typed: string): string | undefined => parse(typed).errors[0]?.message.split(":\n")[0];
  function onChange(typed: string): void {
    const part = parse(typed);
    // YAML would read a lone template as a mapping.
    if (/^\{\{[^{}]*\}?\}?$/.test(typed)) put(typed);
    else if (!faultOf(typed)) put(part.contents && copyOf(part, part.contents));
    type(typed, stored(editor.getState().content.text));
  }
  return (
    <Textarea
      {...labelled(field)}
      {...CODE}
      minRows={isShort ? 1 : 4}
      placeholder={placeholder ?? "YAML"}
      error={faultOf(text)}
      value={text}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}
