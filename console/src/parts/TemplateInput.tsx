/** A text area that completes `{{name}}`. Keys that an input method is handling are left to it. */
import { Button, Combobox, Group, Textarea, useCombobox, type TextareaProps } from "@mantine/core";
import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { flushSync } from "react-dom";
import { complete, completions } from "./completion";
import { useCommon } from "./messages";

const MOST_OPTIONS = 50;
const MOST_CHIPS = 12;

interface Props extends Omit<TextareaProps, "value" | "onChange"> {
  value: string;
  onChange: (value: string) => void;
  names: string[];
  /** Also offer the first names as buttons. */
  withChips?: boolean;
}

export function TemplateInput({ value, onChange, names, withChips, onBlur, ...rest }: Props): ReactNode {
  const t = useCommon();
  const area = useRef<HTMLTextAreaElement>(null);
  const [caret, setCaret] = useState<number>();
  const [chosen, setChosen] = useState(0);
  const options = caret === undefined ? [] : completions(value, caret, names).slice(0, MOST_OPTIONS);
  const isOpen = options.length > 0;
  const combobox = useCombobox({ opened: isOpen });
  const optionId = (index: number): string => `${combobox.listId}-${index}`;
  const chosenId = isOpen ? optionId(chosen) : undefined;
  useEffect(() => {
    if (chosenId) document.getElementById(chosenId)?.scrollIntoView({ block: "nearest" });
  }, [chosenId]);

  function insert(name: string): void {
    const element = area.current!;
    // Losing the focus ends a syllable that is being composed, which would otherwise be typed again.
    element.blur();
    const next = complete(element.value, element.selectionEnd, name);
    flushSync(() => onChange(next.text));
    element.focus();
    element.setSelectionRange(next.caret, next.caret);
    setCaret(undefined);
  }

  function onKeyDown(event: KeyboardEvent): void {
    // Safari ends the composition before its last key, and marks that key only by this code.
    if (!isOpen || event.nativeEvent.isComposing || event.keyCode === 229) return;
    if (event.key === "ArrowDown") setChosen((chosen + 1) % options.length);
    else if (event.key === "ArrowUp") setChosen((chosen + options.length - 1) % options.length);
    else if (event.key === "Enter" || event.key === "Tab") insert(options[chosen] ?? options[0]!);
    else if (event.key === "Escape") setCaret(undefined);
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div>
      <Combobox store={combobox} onOptionSubmit={insert} position="bottom-start" width={280} keepMounted={false}>
        <Combobox.DropdownTarget>
          <Textarea
            autosize
            minRows={3}
            maxRows={18}
            {...rest}
            ref={area}
            value={value}
            aria-autocomplete="list"
            aria-controls={isOpen ? (combobox.listId ?? undefined) : undefined}
            aria-activedescendant={chosenId}
            data-mantine-stop-propagation={isOpen || undefined}
            onKeyDown={onKeyDown}
            onChange={({ currentTarget }) => {
              onChange(currentTarget.value);
              setCaret(currentTarget.selectionEnd);
              setChosen(0);
            }}
            onSelect={({ currentTarget }) => setCaret((now) => now && currentTarget.selectionEnd)}
            onBlur={(event) => {
              setCaret(undefined);
              onBlur?.(event);
            }}
          />
        </Combobox.DropdownTarget>
        <Combobox.Dropdown>
          <Combobox.Options aria-label={t.names} mah={240} style={{ overflowY: "auto" }}>
            {options.map((name, index) => (
              <Combobox.Option key={name} id={optionId(index)} value={name} selected={index === chosen}>
                {name}
              </Combobox.Option>
            ))}
          </Combobox.Options>
        </Combobox.Dropdown>
      </Combobox>
      {withChips && names.length > 0 && (
        <Group gap={6} mt={8}>
          {[...new Set(names)].slice(0, MOST_CHIPS).map((name) => (
            <Button key={name} size="compact-xs" variant="light" fw={500} maw={200} onClick={() => insert(name)}>
              {`{{${name}}}`}
            </Button>
          ))}
        </Group>
      )}
    </div>
  );
}
