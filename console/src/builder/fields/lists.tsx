/** Editors for named things: the entries of a mapping, and the cases and ports that edges lead from and to. */
import { Badge, Button, Input, Stack } from "@mantine/core";
import { IconArrowUp, IconPlus, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Document } from "yaml";
import { changeGraph } from "../actions";
import { change, useEditor, useEditorState } from "../editor";
import { useBuilder } from "../messages";
import { renamePart } from "../model/edits";
import type { Outline } from "../model/outline";
import { freeName } from "../model/wiring";
import { append, asList, asMapping, asText, inline, renameKey, set, swap, tidy } from "../model/yaml";
import { IconButton } from "../small";
import { Expression } from "./code";
import { labelled, nodeOf, type FieldProps } from "./widget";
import { NameInput } from "./plain";

function List({ field, onAdd, children }: { field: FieldProps; onAdd: () => void; children: ReactNode }): ReactNode {
  const t = useBuilder();
  return (
    <Input.Wrapper
      {...labelled(field)}
      labelElement="div"
      role="group"
      aria-label={field.label}
      inputWrapperOrder={["label", "description", "input"]}
    >
      <Stack gap={8} mt={field.isBare ? 0 : 6}>
        {children}
        <Button
          className="field-add"
          size="compact-sm"
          variant="light"
          leftSection={<IconPlus size={14} />}
          onClick={onAdd}
        >
          {t.add}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}

interface EntriesProps extends FieldProps {
  /** The name and value of a new entry. */
  blank: [string, unknown];
  /** The value's widget, in the name's row and under it. */
  beside?: (field: FieldProps) => ReactNode;
  below?: (field: FieldProps) => ReactNode;
  /** What else changes with a key. Only one of the names is given for a key that is added or removed. */
  follow?: (tree: Document, old?: string, name?: string) => void;
  /** Makes what refers to a renamed key follow it. */
  carry?: (tree: Document, outline: Outline, old: string, name: string) => void;
}

export function Entries({ blank, beside, below, follow, carry, ...field }: EntriesProps): ReactNode {
  const t = useBuilder();
  const [editor, entries] = [useEditor(), Object.entries(asMapping(field.value))];
  const keys = entries.map(([key]) => key);
  function changeKey(old?: string, name?: string): void {
    change(editor, (tree) => {
      follow?.(tree, old, name);
      if (old !== undefined && name !== undefined) carry?.(tree, editor.getState().outline, old, name);
      if (old === undefined) set(tree, [...field.path, name!], blank[1]);
      else if (name !== undefined) renameKey(tree, [...field.path, old], name);
      else set(tree, keys.length > 1 || field.isKept ? [...field.path, old] : field.path, undefined);
    });
  }
  return (
    <List field={field} onAdd={() => changeKey(undefined, freeName(blank[0], keys))}>
      {entries.map(([key, value], index) => {
        const entry = { path: [...field.path, key], schema: {}, value, label: key, isBare: true, isKept: true };
        return (
          <div key={index} className="field-entry" data-boxed={below && true}>
            <div className="field-row">
              <NameInput
                label={t.nameOf(key)}
                name={key}
                taken={keys}
                isFree
                onRename={(name) => changeKey(key, name)}
              />
              {beside && <div style={{ width: 112 }}>{beside(entry)}</div>}
              <IconButton icon={IconX} size="sm" label={t.removeNamed(key)} onClick={() => changeKey(key)} />
            </div>
            {below?.(entry)}
          </div>
        );
      })}
    </List>
  );
}

/** Cases are mappings with a `name`, and ports are names. */
export function Parts({ side, ...field }: FieldProps & { side: "handle" | "port" }): ReactNode {
  const t = useBuilder();
  const [editor, { path }, isCase] = [useEditor(), field, side === "handle"];
  const node = useEditorState((state) => state.outline.nodes.get(nodeOf(path)));
  const items = asList(field.value ?? field.schema["x-default"]);
  const names = items.map((item) => tidy(asText(isCase ? asMapping(item).name : item)));
  const taken = (isCase ? node?.handles : node?.ports.map((port) => port.name)) ?? [];
  const apply = (changeTree: (tree: Document) => void): void =>
    changeGraph(editor, (tree) => {
      if (field.value == null) set(tree, path, inline(tree, items));
      changeTree(tree);
    });
  const rename = (index: number, name?: string): void =>
    apply((tree) => {
      set(tree, name && isCase ? [...path, index, "name"] : [...path, index], name);
      renamePart(tree, nodeOf(path), side, names[index]!, name);
    });
  const blank = isCase ? { name: freeName("if", taken), when: "true" } : freeName("reference", taken);
  return (
    <List
      field={{ ...field, hint: isCase ? field.hint : t.portsHint }}
      onAdd={() => apply((tree) => append(tree, path, blank))}
    >
      {names.map((name, index) => (
        <div key={index} className="field-entry" data-boxed={isCase || undefined}>
          <div className="field-row">
            <NameInput label={t.nameOf(name)} name={name} taken={taken} onRename={(next) => rename(index, next)} />
            {!isCase && index === 0 && <Badge>{t.primary}</Badge>}
            {index > 0 && (
              <IconButton
                icon={IconArrowUp}
                size="sm"
                label={t.moveUp(name)}
                onClick={() => apply((tree) => swap(tree, path, index - 1, index))}
              />
            )}
            <IconButton icon={IconX} size="sm" label={t.removeNamed(name)} onClick={() => rename(index)} />
          </div>
          {isCase && (
            <Expression
              language="cel"
              path={[...path, index, "when"]}
              schema={{}}
              value={asMapping(items[index]).when}
              label={name}
              isBare
              isKept
            />
          )}
        </div>
      ))}
    </List>
  );
}
