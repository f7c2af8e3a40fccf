/** The results, of which only the rows and columns in view exist on the page. Every cell is text. */
import "./grid.css";

import { useElementSize } from "@mantine/hooks";
import { IconPaperclip } from "@tabler/icons-react";
import {
  memo,
  useId,
  useImperativeHandle,
  useMemo,
  useState,
  type KeyboardEvent,
  type ReactNode,
  type Ref,
} from "react";
import { RowStatus, type ListedRow, type ListRowsResponse, type Run } from "../api/client";
import { formatCount } from "../parts/format";
import { Failure } from "../parts/states";
import { placeColumns, type Placed } from "./columns";
import { useRuns } from "./messages";
import { useRows } from "./rows";
import { barRange } from "./scroll";
import { failureOf, RowStatusMark } from "./status";
import { useScroller } from "./useScroller";

const ROW_HEIGHT = 34;
const STATUS_WIDTH = 104;
const SPARE_ROWS = 8;
const SPARE_WIDTH = 600;
/** Room for a scroll bar and the borders. */
const FRAME = 18;

export interface GridHandle {
  /** From 0. */
  goTo: (index: number) => void;
}

interface Props {
  run: Run;
  head: ListRowsResponse;
  onlyFailed: boolean;
  onOpen: (row: bigint) => void;
  ref?: Ref<GridHandle>;
}

interface CellsProps {
  row: ListedRow | undefined;
  /** Shown until the row has come. */
  number: number | undefined;
  numberWidth: number;
  columns: Placed[];
  firstAnswer: number;
}

const Cells = memo(function Cells({ row, number, numberWidth, columns, firstAnswer }: CellsProps): ReactNode {
  const shownNumber = row?.number ?? number;
  return (
    <>
      <div role="rowheader" className="number" style={{ width: numberWidth }}>
        {shownNumber && formatCount(shownNumber)}
      </div>
      <div role="gridcell" style={{ left: numberWidth, width: STATUS_WIDTH }}>
        {row && <RowStatusMark status={row.status} />} {!!row?.savedFiles.length && <IconPaperclip size={12} />}
      </div>
      {columns.map(({ cell, left, width, isAnswer }) => {
        const text = row?.row?.cells[cell];
        const isReason = !text && cell === firstAnswer && row?.status === RowStatus.FAILED;
        return (
          <div
            key={cell}
            role="gridcell"
            className={isReason ? "answer reason" : isAnswer ? "answer" : undefined}
            style={{ left, width }}
          >
            {isReason ? failureOf(row) : text}
          </div>
        );
      })}
    </>
  );
});

export function Grid({ run, head, onlyFailed, onOpen, ref }: Props): ReactNode {
  const t = useRuns();
  const id = useId();
  const { ref: element, width, height } = useElementSize<HTMLDivElement>();
  const total = Number(onlyFailed ? run.failed : run.rows);
  const bodyHeight = Math.max(0, height - ROW_HEIGHT);
  const range = Math.max(0, total * ROW_HEIGHT - bodyHeight);
  const { top, scrollTop, left, onScroll, scrollTo } = useScroller(element, range);
  const [wanted, setActive] = useState(0);
  const active = Math.min(wanted, total - 1);

  const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - SPARE_ROWS);
  const last = Math.min(total - 1, Math.ceil((top + bodyHeight) / ROW_HEIGHT) + SPARE_ROWS);
  const { rowAt, error } = useRows(run, { onlyFailed, first, last, total, columns: head.columns.length });

  const numberWidth = 28 + 8 * formatCount(run.rows).length;
  const start = numberWidth + STATUS_WIDTH;
  const placed = useMemo(() => placeColumns(head, start, width - start), [head, start, width]);
  const from = placed.findIndex((column) => column.left + column.width > left - SPARE_WIDTH);
  const to = placed.findLastIndex((column) => column.left < left + width + SPARE_WIDTH);
  const columns = useMemo(() => placed.slice(from, to + 1), [placed, from, to]);
  const fullWidth = placed.reduce((sum, column) => sum + column.width, start);

  function goTo(place: number): void {
    const index = Math.max(0, Math.min(place, total - 1));
    setActive(index);
    scrollTo(Math.max(Math.min(top, index * ROW_HEIGHT), (index + 1) * ROW_HEIGHT - bodyHeight));
    element.current?.focus();
  }
  useImperativeHandle(ref, () => ({ goTo }));

  function open(index: number): void {
    setActive(index);
    const number = onlyFailed ? rowAt(index)?.number : BigInt(index + 1);
    if (number) onOpen(number);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.floor(bodyHeight / ROW_HEIGHT);
    const moves: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      Home: -total,
      End: total,
    };
    const move = moves[event.key];
    // After the wheel has taken the active row out of view, the keys go on from what is in view.
    const here = active >= first && active <= last ? active : Math.ceil(top / ROW_HEIGHT);
    if (move) goTo(here + move);
    else if (event.key === "Enter" || event.key === " ") open(here);
    else return;
    event.preventDefault();
  }

  return (
    <>
      <Failure error={error} />
      <div
        ref={element}
        role="grid"
        className="grid"
        tabIndex={0}
        aria-label={t.results}
        aria-rowcount={total + 1}
        aria-activedescendant={active >= first && active <= last ? `${id}-${active}` : undefined}
        style={{
          height: `min(${(total + 1) * ROW_HEIGHT + (fullWidth > width ? FRAME : 2)}px, max(320px, 100dvh - 190px))`,
          ["--row-height" as string]: `${ROW_HEIGHT}px`,
        }}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
      >
        <div role="row" aria-rowindex={1} className="grid-head" style={{ minWidth: fullWidth }}>
          <div role="columnheader" className="number" style={{ width: numberWidth }}>
            #
          </div>
          <div role="columnheader" style={{ left: numberWidth, width: STATUS_WIDTH }}>
            {t.status}
          </div>
          {columns.map(({ cell, name, left, width, isAnswer }) => (
            <div
              key={cell}
              role="columnheader"
              title={name}
              className={isAnswer ? "answer" : undefined}
              style={{ left, width }}
            >
              {name}
            </div>
          ))}
        </div>
        <div
          role="rowgroup"
          style={{ minWidth: fullWidth, height: range ? barRange(range) + bodyHeight : total * ROW_HEIGHT }}
        >
          {Array.from({ length: last - first + 1 }, (_, place) => first + place).map((index) => (
            <div
              key={index}
              id={`${id}-${index}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={index === active}
              style={{ top: scrollTop - top + index * ROW_HEIGHT }}
              onClick={() => open(index)}
            >
              <Cells
                row={rowAt(index)}
                number={onlyFailed ? undefined : index + 1}
                numberWidth={numberWidth}
                columns={columns}
                firstAnswer={head.inputColumns}
              />
            </div>
          ))}
        </div>
      </div>
    </>
  );
}
