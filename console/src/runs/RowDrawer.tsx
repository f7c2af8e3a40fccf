/** One row in full: its answers, files, steps and input. */
import { ActionIcon, Alert, Anchor, Divider, Drawer, Group, Image, Stack, Switch, Text, Title } from "@mantine/core";
import { IconChevronDown, IconChevronUp } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { api, RowStatus, type ListRowsResponse, type Row, type Run } from "../api/client";
import { fetchSteps } from "../api/runs";
import { Copy } from "../parts/Copy";
import { formatCount } from "../parts/format";
import { useFocusReturn } from "../parts/FormDialog";
import { Markdown } from "../parts/Markdown";
import { SavedFiles } from "../parts/SavedFiles";
import { Empty, Loaded } from "../parts/states";
import { Steps } from "../parts/Steps";
import { useRuns } from "./messages";
import { following } from "./rows";
import { failureOf, RowStatusMark } from "./status";

const FIRST_CHARS = 4000;
const MOST_INPUTS_BEFORE_STEPS = 8;
const RASTER = /^data:image\/(png|jpeg|gif|webp);base64,/;

function Cell({
  name,
  row,
  cell,
  asMarkdown,
}: {
  name: string;
  row: Row;
  cell: number;
  asMarkdown?: boolean;
}): ReactNode {
  const t = useRuns();
  const [isWhole, setWhole] = useState(false);
  const text = row.cells[cell] ?? "";
  const shown = isWhole ? text : text.slice(0, FIRST_CHARS);
  const image = [text, row.files.find((file) => file.cell === cell)?.dataUrl ?? ""].find((url) => RASTER.test(url));
  const documents = row.documents.filter((document) => document.cell === cell);
  // Markdown would take the backslashes out of JSON.
  const isProse = asMarkdown && !/^\s*(\{|\[\s*["{[\d])/.test(text) && !row.jsonCells.includes(cell);
  return (
    <Stack role="group" aria-label={name} gap={2} fz="sm">
      <Group justify="space-between" wrap="nowrap" mih={22}>
        <Text size="xs" c="dimmed" fw={550} truncate>
          {name}
        </Text>
        {text && <Copy text={text} />}
      </Group>
      {image !== text &&
        (isProse && text ? <Markdown>{shown}</Markdown> : <div className="plain-text">{shown || "—"}</div>)}
      {image !== text && shown.length < text.length && (
        <Anchor component="button" size="sm" ta="left" onClick={() => setWhole(true)}>
          {t.showAll(formatCount(text.length))}
        </Anchor>
      )}
      {image && <Image src={image} alt={name} mah={280} w="fit-content" maw="100%" fit="contain" radius="sm" />}
      <SavedFiles files={documents.map(({ sha256 }) => ({ name: text.replace(/.*[/\\]/, ""), sha256, size: 0n }))} />
    </Stack>
  );
}

function RowSteps({ run, number }: { run: Run; number: bigint }): ReactNode {
  const t = useRuns();
  const steps = useQuery(following(run, ["steps", String(number)], (signal) => fetchSteps(run.id, number, signal)));
  return (
    <Stack component="section" aria-label={t.steps} gap="sm">
      <Divider />
      <Title order={3}>{t.steps}</Title>
      <Loaded query={steps}>
        {(steps) =>
          steps.length > 0 ? (
            <Steps steps={steps} />
          ) : (
            <Text size="sm" c="dimmed">
              {t.noSteps}
            </Text>
          )
        }
      </Loaded>
    </Stack>
  );
}

function Body({ run, reply: { columns, inputColumns, rows } }: { run: Run; reply: ListRowsResponse }): ReactNode {
  const t = useRuns();
  const [asMarkdown, setAsMarkdown] = useState(true);
  const [listed] = rows;
  const row = listed?.row;
  if (!listed || !row) return <Empty title={t.noSuchRow} />;
  const cells = (from: number, to: number, asMarkdown?: boolean): ReactNode =>
    columns
      .slice(from, to)
      .map((name, index) => <Cell key={index} name={name} row={row} cell={from + index} asMarkdown={asMarkdown} />);
  const steps = !run.isSealed && <RowSteps run={run} number={listed.number} />;
  const isInputLong = inputColumns > MOST_INPUTS_BEFORE_STEPS;
  return (
    <Stack gap="sm">
      {" "}
      <Group gap="sm">
        <Title order={3}>{t.output}</Title>
        <RowStatusMark status={listed.status} />
        <Switch ml="auto" size="xs" label="Markdown" checked={asMarkdown} onChange={() => setAsMarkdown(!asMarkdown)} />
      </Group>
      {listed.status === RowStatus.FAILED && (
        <Alert color="red" className="plain-text">
          {failureOf(listed)}
        </Alert>
      )}
      {cells(inputColumns, -1, asMarkdown)}
      <SavedFiles files={listed.savedFiles} />
      {isInputLong && steps}
      {inputColumns > 0 && (
        <>
          <Divider />
          <Title order={3}>{t.input}</Title>
          {cells(0, inputColumns)}
        </>
      )}
      {!isInputLong && steps}
    </Stack>
  );
}

export function RowDrawer({
  run,
  number,
  onOpen,
}: {
  run: Run;
  number: bigint;
  onOpen: (row: bigint | undefined) => void;
}): ReactNode {
  const t = useRuns();
  useFocusReturn();
  const options = following(run, ["row", String(number)], (signal) =>
    api.runs.listRows({ runId: run.id, offset: number - 1n, limit: 1 }, { signal }),
  );
  const reply = useQuery({
    ...options,
    // A row may be many megabytes, and one that has ended well does not change.
    refetchInterval: (query) =>
      query.state.data?.value.rows[0]?.status !== RowStatus.OK && options.refetchInterval(query),
  });
  const neighbours = [
    { label: t.previousRow, to: number - 1n, Icon: IconChevronUp },
    { label: t.nextRow, to: number + 1n, Icon: IconChevronDown },
  ];
  return (
    <Drawer.Root opened position="right" size={640} onClose={() => onOpen(undefined)}>
      <Drawer.Overlay backgroundOpacity={0.3} />
      <Drawer.Content>
        <Drawer.Header role="none" style={{ gap: 6 }}>
          <Drawer.Title fw={600} flex={1}>
            {t.row(formatCount(number))}
          </Drawer.Title>
          {neighbours.map(({ label, to, Icon }) => {
            const exists = to >= 1n && to <= run.rows;
            // A disabled button would drop the focus out of the dialog.
            return (
              <ActionIcon
                key={label}
                variant="default"
                aria-label={label}
                aria-disabled={!exists}
                data-disabled={!exists || undefined}
                onClick={() => exists && onOpen(to)}
              >
                <Icon size={16} />
              </ActionIcon>
            );
          })}
          <Drawer.CloseButton aria-label={t.closeRow} data-autofocus />
        </Drawer.Header>
        <Drawer.Body>
          <Loaded query={reply}>{(reply) => <Body key={number} run={run} reply={reply} />}</Loaded>
        </Drawer.Body>
      </Drawer.Content>
    </Drawer.Root>
  );
}
