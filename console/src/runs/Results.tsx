/** A run's table, with its filter and the row that is open. That row is in the URL, so that it can be linked to. */
import { NumberInput, SegmentedControl } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import { useRef, useState, type ReactNode } from "react";
import { useSearchParams } from "react-router";
import type { Run } from "../api/client";
import { formatCount } from "../parts/format";
import { Section } from "../parts/Page";
import { Empty, Loaded } from "../parts/states";
import { Grid, type GridHandle } from "./Grid";
import { useRuns } from "./messages";
import { RowDrawer } from "./RowDrawer";
import { useHead } from "./rows";

/** Fewer rows are quicker to scroll to. */
const LEAST_ROWS_FOR_JUMP = 50n;

export function Results({ run, title, hint }: { run: Run; title: string; hint?: ReactNode }): ReactNode {
  const t = useRuns();
  const head = useHead(run.id);
  const grid = useRef<GridHandle>(null);
  const [onlyFailed, setOnlyFailed] = useState(false);
  const [search, setSearch] = useSearchParams();
  const row = /^[1-9]\d{0,9}$/.exec(search.get("row") ?? "")?.[0];

  function open(number: bigint | undefined): void {
    const next = new URLSearchParams(search);
    if (number) next.set("row", String(number));
    else next.delete("row");
    setSearch(next, { replace: true });
  }

  const actions = (
    <>
      {!onlyFailed && run.rows >= LEAST_ROWS_FOR_JUMP && (
        <NumberInput
          size="xs"
          w={120}
          aria-label={t.goToRow}
          placeholder={t.goToRow}
          hideControls
          allowDecimal={false}
          allowNegative={false}
          onKeyDown={({ key, currentTarget }) => key === "Enter" && grid.current?.goTo(Number(currentTarget.value) - 1)}
        />
      )}
      <SegmentedControl
        size="xs"
        aria-label={t.filter}
        value={onlyFailed ? "failed" : "all"}
        onChange={(value) => setOnlyFailed(value === "failed")}
        data={[
          { value: "all", label: t.allRows(formatCount(run.rows)) },
          { value: "failed", label: t.failedRows(formatCount(run.failed)) },
        ]}
      />
    </>
  );
  return (
    <Section title={title} hint={hint} actions={actions}>
      {onlyFailed && run.failed === 0n ? (
        <Empty icon={IconCircleCheck} title={t.noFailures} />
      ) : (
        <Loaded query={head}>
          {(head) => (
            <Grid key={String(onlyFailed)} ref={grid} run={run} head={head} onlyFailed={onlyFailed} onOpen={open} />
          )}
        </Loaded>
      )}
      {row && <RowDrawer run={run} number={BigInt(row)} onOpen={open} />}
    </Section>
  );
}
