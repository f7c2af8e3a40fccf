import { Button, Menu } from "@mantine/core";
import { IconDownload, IconSquare, IconSquareCheck } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, RunState, type Run } from "../api/client";
import { collect, saveAs } from "../api/download";
import { formatBytes } from "../parts/format";
import { useRuns } from "./messages";

const FORMATS = { xlsx: "Excel", csv: "CSV", tsv: "TSV", jsonl: "JSON Lines", parquet: "Parquet" };

export function Download({ run }: { run: Run }): ReactNode {
  const t = useRuns();
  const [exact, setExact] = useState(false);
  const [bytes, setBytes] = useState(0);
  const download = useMutation({
    mutationFn: async (format: string) => {
      setBytes(0);
      const file = await collect(api.runs.downloadRun({ runId: run.id, format, exact }), setBytes);
      saveAs(`${[run.datasetName.replace(/\.\w+$/, ""), run.id].filter(Boolean).join("-")}.${format}`, file);
    },
  });
  return (
    <Menu position="bottom-end" width={260}>
      <Menu.Target>
        <Button
          variant={run.state === RunState.FINISHED ? "filled" : "default"}
          leftSection={<IconDownload size={16} />}
        >
          {download.isPending ? t.downloading(formatBytes(bytes)) : t.download}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {run.state !== RunState.FINISHED && <Menu.Label>{t.partialDownload}</Menu.Label>}
        {Object.entries(FORMATS).map(([format, name]) => (
          <Menu.Item key={format} disabled={download.isPending} onClick={() => download.mutate(format)}>
            {name}
          </Menu.Item>
        ))}
        <Menu.Divider />
        <Menu.Item
          fz="xs"
          closeMenuOnClick={false}
          aria-current={!exact}
          leftSection={exact ? <IconSquare size={16} /> : <IconSquareCheck size={16} />}
          onClick={() => setExact(!exact)}
        >
          {t.guardFormulas}
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
