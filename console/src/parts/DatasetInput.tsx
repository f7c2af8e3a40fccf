/** Gives a dataset: from a table, from documents or images, or one that the space already has. */
import { Button, CloseButton, Group, Paper, Progress, Select, Stack, Text, ThemeIcon } from "@mantine/core";
import { Dropzone } from "@mantine/dropzone";
import { IconFiles, IconTable, IconUpload } from "@tabler/icons-react";
import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { refresh } from "../api/cache";
import type { Dataset } from "../api/client";
import { datasetsQuery } from "../api/queries";
import { DOCUMENT, IMAGE, pathOf, uploadDocuments, uploadTable, type ReadOptions, type Watcher } from "../api/upload";
import { formatCount } from "./format";
import { useCommon } from "./messages";
import { ReadOptionsForm } from "./ReadOptionsForm";
import { Failure } from "./states";

/** Rows that hold their files are built in memory. Larger PDFs go only as documents, for tools to read. */
const MOST_ATTACHED_BYTES = 20 * 2 ** 20;

/** With Office's lock files. */
const HIDDEN = /(^|\/)(\.|~\$)/;

interface Props {
  value: Dataset | undefined;
  /** `attached` names the columns whose rows hold images or PDFs, for a spec's `files`. */
  onChange: (dataset: Dataset | undefined, attached: string[]) => void;
  /** Take even a single CSV or workbook as a document. */
  documentsOnly?: boolean;
  /** Put PDFs in the rows too, so that a prompt without tools can be sent them. Images always are. */
  attachPdfs?: boolean;
}

function isTable(files: File[]): boolean {
  return files.length === 1 && !IMAGE.test(files[0]!.name) && !/\.(pdf|pptx|docx|md|markdown)$/i.test(files[0]!.name);
}

/** A dataset that was made of files, not all of which are documents. */
function hasImages({ name, columns, documentCount, rowCount }: Dataset): boolean {
  return (
    columns.join() === "file,name" && documentCount < rowCount && !/\.(csv|tsv|txt|xlsx|jsonl?|parquet)$/i.test(name)
  );
}

export function DatasetInput({ value, onChange, documentsOnly, attachPdfs }: Props): ReactNode {
  const t = useCommon();
  const [progress, setProgress] = useState(0);
  const [isAdjusting, setAdjusting] = useState(false);
  const [leftOut, setLeftOut] = useState(0);
  const stop = useRef<AbortController>(null);
  useEffect(() => () => stop.current?.abort(), []);

  async function send(files: File[], options: ReadOptions, watcher: Watcher): Promise<[Dataset, string[]]> {
    if (!documentsOnly && isTable(files)) return [await uploadTable(files[0]!, options, watcher), []];
    const takesImages = !documentsOnly && !files.some((file) => DOCUMENT.test(file.name) && !/\.pdf$/i.test(file.name));
    const kept = files.filter(
      (file) => !HIDDEN.test(pathOf(file)) && (DOCUMENT.test(file.name) || (takesImages && IMAGE.test(file.name))),
    );
    if (kept.length === 0) throw new Error(t.noDocuments);
    setLeftOut(files.length - kept.length);
    const arePdfs = kept.every((file) => /\.pdf$/i.test(file.name) && file.size <= MOST_ATTACHED_BYTES);
    const attach = kept.some((file) => IMAGE.test(file.name)) || (attachPdfs === true && arePdfs);
    return [await uploadDocuments(kept, attach, watcher), attach ? ["file"] : []];
  }

  const upload = useMutation({
    meta: { inline: true },
    mutationFn: ({ files, options }: { files: File[]; options: ReadOptions }) => {
      stop.current = new AbortController();
      setProgress(0);
      setLeftOut(0);
      return send(files, options, { signal: stop.current.signal, onProgress: setProgress });
    },
    onSuccess: () => void refresh("datasets"),
  });
  // A callback given here is dropped if the upload is cancelled or this input has left the page.
  const start = (files: File[], options: ReadOptions): void =>
    upload.mutate({ files, options }, { onSuccess: ([dataset, attached]) => onChange(dataset, attached) });
  const sent = upload.variables;
  const table = sent && !documentsOnly && isTable(sent.files) ? sent : undefined;

  function clear(): void {
    stop.current?.abort();
    upload.reset();
    setAdjusting(false);
    setLeftOut(0);
    onChange(undefined, []);
  }

  if (upload.isPending) {
    return (
      <Paper withBorder p="sm">
        <Group justify="space-between" wrap="nowrap" mb={6}>
          <Text size="sm" truncate>
            {progress < 1 ? t.uploading : t.reading} {sent?.files[0]?.name}
          </Text>
          <CloseButton aria-label={t.cancel} onClick={clear} />
        </Group>
        <Progress aria-label={t.uploading} value={progress * 100} animated={progress >= 1} />
      </Paper>
    );
  }
  return (
    <Stack gap="xs">
      {value ? (
        <Chosen dataset={value}>
          {table && (
            <Button
              size="compact-sm"
              variant="subtle"
              aria-expanded={isAdjusting}
              onClick={() => setAdjusting(!isAdjusting)}
            >
              {t.misread}
            </Button>
          )}
          <CloseButton aria-label={t.removeDataset} onClick={clear} />
        </Chosen>
      ) : (
        <>
          <Drop documentsOnly={documentsOnly} onDrop={(files) => start(files, {})} />
          {!documentsOnly && (
            <Earlier
              onPick={(dataset) => {
                upload.reset();
                onChange(dataset, dataset && hasImages(dataset) ? ["file"] : []);
              }}
            />
          )}
        </>
      )}
      {leftOut > 0 && (
        <Text size="sm" c="orange">
          {t.leftOut(leftOut)}
        </Text>
      )}
      <Failure error={upload.error} />
      {table && (isAdjusting || upload.isError) && (
        <ReadOptionsForm first={table.options} onRead={(options) => start(table.files, options)} />
      )}
    </Stack>
  );
}

function Drop({ documentsOnly, onDrop }: { documentsOnly?: boolean; onDrop: (files: File[]) => void }): ReactNode {
  const t = useCommon();
  const title = documentsOnly ? t.dropDocuments : t.dropTable;
  return (
    <Dropzone onDrop={onDrop} useFsAccessApi={false} inputProps={{ "aria-label": title }}>
      <Stack align="center" gap={4} py="sm" ta="center">
        <IconUpload size={26} stroke={1.5} color="var(--mantine-color-dimmed)" />
        <Text size="sm" fw={600}>
          {title}
        </Text>
        <Text size="xs" c="dimmed">
          {documentsOnly ? t.documentKinds : t.tableKinds}
        </Text>
      </Stack>
    </Dropzone>
  );
}

function Earlier({ onPick }: { onPick: (dataset: Dataset | undefined) => void }): ReactNode {
  const t = useCommon();
  const datasets = useQuery(datasetsQuery).data ?? [];
  if (datasets.length === 0) return null;
  return (
    <Select
      aria-label={t.earlierDataset}
      placeholder={t.earlierDataset}
      nothingFoundMessage={t.nothingFound}
      searchable
      limit={100}
      value={null}
      data={datasets.map(({ id, name, rowCount }) => ({
        value: id,
        label: `${name || id} · ${t.rows(formatCount(rowCount))}`,
      }))}
      onChange={(id) => onPick(datasets.find((dataset) => dataset.id === id))}
    />
  );
}

function Chosen({ dataset, children }: { dataset: Dataset; children: ReactNode }): ReactNode {
  const t = useCommon();
  const facts = [t.rows(formatCount(dataset.rowCount)), t.columns(formatCount(dataset.columns.length)), dataset.readAs];
  return (
    <Group wrap="nowrap" gap="sm">
      <ThemeIcon size={38} variant="light">
        {dataset.documentCount > 0n ? <IconFiles size={20} /> : <IconTable size={20} />}
      </ThemeIcon>
      <div style={{ flex: 1, minWidth: 0 }}>
        <Text size="sm" fw={600} truncate>
          {dataset.name || dataset.id}
        </Text>
        <Text size="xs" c="dimmed">
          {facts.filter(Boolean).join(" · ")}
        </Text>
      </div>
      {children}
    </Group>
  );
}
