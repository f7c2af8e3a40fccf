import { Text, TextInput, type TextInputProps } from "@mantine/core";
import type { ReactNode } from "react";
import { parseCredits } from "./format";
import { useCommon } from "./messages";

interface Props extends Omit<TextInputProps, "value" | "onChange"> {
  value: string;
  onChange: (text: string) => void;
}

/** A slip in a budget must not read as no budget. */
export function isBadAmount(text: string): boolean {
  return text.trim() !== "" && parseCredits(text) === undefined;
}

/** An amount as text, so that it stays exact. Read it with `parseCredits`. */
export function CreditsInput({ onChange, ...rest }: Props): ReactNode {
  const t = useCommon();
  return (
    <TextInput
      inputMode="decimal"
      autoComplete="off"
      error={isBadAmount(rest.value) && t.badAmount}
      rightSectionWidth={64}
      rightSectionPointerEvents="none"
      rightSection={
        <Text size="xs" c="dimmed">
          {t.creditsUnit}
        </Text>
      }
      onChange={(event) => onChange(event.currentTarget.value)}
      {...rest}
    />
  );
}
