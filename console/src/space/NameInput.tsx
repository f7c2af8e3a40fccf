import { TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useCommon } from "../parts/messages";
import { useSpaceText } from "./messages";

interface Props {
  value: string;
  onChange: (name: string) => void;
  /** Saving replaces whatever has the name, so a new thing may not take one that is in use. */
  isTaken?: boolean;
  isFixed?: boolean;
  hint?: string;
}

export function NameInput({ value, onChange, isTaken, isFixed, hint }: Props): ReactNode {
  const t = useSpaceText();
  return (
    <TextInput
      data-autofocus={!isFixed || undefined}
      label={useCommon().name}
      description={hint}
      error={isTaken && t.nameTaken}
      disabled={isFixed}
      maxLength={64}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    />
  );
}
