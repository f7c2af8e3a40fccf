/** Warns before a run pays for answers about files that the model never sees, and offers the remedy. */
import { create } from "@bufbuild/protobuf";
import { Alert, Button } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ToolsSchema, type Dataset, type PromptSpec } from "../api/client";
import { firstRowsQuery } from "../api/queries";
import { changeSpec, hasTools, isNamed } from "./draft";
import { useNewRun } from "./messages";

const FILE = /^data:(image|application)\/|\.(png|jpe?g|gif|webp|pdf)$/i;

export function OnlyNames({ dataset, spec }: { dataset: Dataset; spec: PromptSpec }): ReactNode {
  const t = useNewRun();
  const cells = useQuery(firstRowsQuery(dataset.id)).data?.[0] ?? [];
  const hasDocuments = dataset.documentCount > 0n;
  const place = dataset.columns.findIndex(
    (column, index) => (FILE.test(cells[index] ?? "") || (hasDocuments && column === "file")) && isNamed(column, spec),
  );
  const column = dataset.columns[place];
  if (column === undefined || spec.files.includes(column) || (hasDocuments && hasTools(spec))) return null;
  const remedy = hasDocuments
    ? { label: t.readDocuments, change: { tools: create(ToolsSchema, { names: ["read_file_by_key"] }) } }
    : /^(data|https?):/.test(cells[place] ?? "") && { label: t.sendFiles, change: { files: [...spec.files, column] } };
  return (
    <Alert color="orange" icon={<IconAlertTriangle size={18} />} title={t.onlyNames(`{{${column}}}`)}>
      {remedy ? (
        <Button size="xs" variant="default" onClick={() => changeSpec(remedy.change)}>
          {remedy.label}
        </Button>
      ) : (
        t.dropFiles
      )}
    </Alert>
  );
}
