/** How to read a table that was misread or refused. What is left empty is detected. */
import { Autocomplete, Button, NativeSelect, NumberInput, SimpleGrid, TextInput } from "@mantine/core";
import { useState, type ReactNode } from "react";
import type { ReadOptions } from "../api/upload";
import { useCommon } from "./messages";

const ENCODINGS = ["utf-8", "cp949", "utf-16le", "shift_jis", "gbk", "windows-1252"];
const FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"];

export function ReadOptionsForm({
  first,
  onRead,
}: {
  first: ReadOptions;
  onRead: (options: ReadOptions) => void;
}): ReactNode {
  const t = useCommon();
  const [options, setOptions] = useState(first);
  const set = (change: object): void => setOptions({ ...options, ...change });
  const detect = { value: "", label: t.detect };
  return (
    <SimpleGrid type="container" cols={{ base: 2, "480px": 3 }} spacing="xs" style={{ alignItems: "end" }}>
      <Autocomplete
        label={t.encoding}
        placeholder={t.detect}
        data={ENCODINGS}
        value={options.encoding ?? ""}
        onChange={(encoding) => set({ encoding })}
      />
      <NumberInput
        label={t.headerRow}
        placeholder={t.detect}
        min={1}
        allowDecimal={false}
        allowNegative={false}
        hideControls
        value={Number(options.headerRow) || ""}
        onChange={(row) => set({ headerRow: BigInt(row) })}
      />
      <TextInput
        label={t.sheet}
        placeholder={t.detect}
        value={options.sheet ?? ""}
        onChange={(event) => set({ sheet: event.currentTarget.value })}
      />
      <NativeSelect
        label={t.delimiter}
        data={[detect, ",", ";", "|", { value: "\t", label: t.tab }]}
        value={options.delimiter ?? ""}
        onChange={(event) => set({ delimiter: event.currentTarget.value })}
      />
      <NativeSelect
        label={t.format}
        data={[detect, ...FORMATS]}
        value={options.format ?? ""}
        onChange={(event) => set({ format: event.currentTarget.value })}
      />
      <Button variant="light" onClick={() => onRead(options)}>
        {t.readAgain}
      </Button>
    </SimpleGrid>
  );
}
