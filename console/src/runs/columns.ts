/** Where each column of the results stands. The status, which is the output's last column, is shown apart. */
import type { ListRowsResponse } from "../api/client";

/** Beside more of the input than this, the answers would start out of sight. */
const MOST_INPUT_SHARE = 0.62;

export interface Placed {
  /** Into a row's cells. */
  cell: number;
  name: string;
  isAnswer: boolean;
  left: number;
  width: number;
}

/** Hangul and other wide scripts take about two letters' room. */
function textWidth(text: string): number {
  return 26 + 7.5 * (text.length + text.replace(/[ -\u10ff]/g, "").length * 0.8);
}

/** The columns start at `left`, and stretch to fill `room`. */
export function placeColumns(head: ListRowsResponse, left: number, room: number): Placed[] {
  const all = head.columns.slice(0, -1).map((name, cell) => {
    const isAnswer = cell >= head.inputColumns;
    const widest = Math.max(textWidth(name), ...head.rows.map(({ row }) => textWidth(row?.cells[cell] ?? "")));
    const width = isAnswer ? (cell === head.inputColumns ? 300 : 180) : Math.min(Math.max(widest, 72), 320);
    return { cell, name, isAnswer, width };
  });
  const sum = (columns: typeof all): number => columns.reduce((total, { width }) => total + width, 0);
  const [inputs, answers] = [all.slice(0, head.inputColumns), all.slice(head.inputColumns)];
  const ordered = sum(inputs) > room * MOST_INPUT_SHARE ? [...answers, ...inputs] : all;
  const isLong = ({ width }: { width: number }): boolean => width >= 300;
  const spare = Math.max(0, room - sum(all)) / Math.max(1, all.filter(isLong).length);
  return ordered.map((column) => {
    const width = Math.floor(column.width + (isLong(column) ? spare : 0));
    left += width;
    return { ...column, width, left: left - width };
  });
}
