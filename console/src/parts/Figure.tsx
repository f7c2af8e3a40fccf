import { Text } from "@mantine/core";
import type { ReactNode } from "react";

/** One number with its name, which is also the name of its group for a screen reader. */
export function Figure({
  label,
  value,
  note,
  colour,
}: {
  label: string;
  value: string;
  note?: ReactNode;
  colour?: string;
}): ReactNode {
  return (
    <div role="group" aria-label={label} style={{ minWidth: 0 }}>
      <Text size="xs" c="dimmed">
        {label}
      </Text>
      <Text fz={20} fw={600} lh={1.35} c={colour} className="plain-text" style={{ fontVariantNumeric: "tabular-nums" }}>
        {value}
      </Text>
      {note && (
        <Text size="xs" c="dimmed">
          {note}
        </Text>
      )}
    </div>
  );
}
