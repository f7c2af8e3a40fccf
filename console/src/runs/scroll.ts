/**
 * Scrolling through more rows than an element can be tall. `top` is a place among the rows, and `scrollTop` the
 * scroll bar's. Near either end they move together, and in between the bar is compressed.
 */

/** Firefox caps an element at about 17 million pixels, and positions lose precision before that. */
const MOST_RANGE = 4_000_000;
const EDGE = 100_000;

/** `range` is the largest `top`. */
export function barRange(range: number): number {
  return Math.min(range, MOST_RANGE);
}

function convert(place: number, from: number, to: number): number {
  if (from === to || place <= EDGE) return place;
  if (place >= from - EDGE) return to - (from - place);
  return Math.round(EDGE + ((place - EDGE) * (to - 2 * EDGE)) / (from - 2 * EDGE));
}

export function barFor(top: number, range: number): number {
  return convert(top, range, barRange(range));
}

export interface Place {
  top: number;
  scrollTop: number;
}

/** A wheel or a finger moves the rows by its own distance, so that none is skipped. A dragged bar jumps. */
export function afterScroll(before: Place, scrollTop: number, range: number): Place {
  const bar = barRange(range);
  const distance = scrollTop - before.scrollTop;
  const isNudge = bar < range && Math.abs(distance) < 2000 && scrollTop > 0 && scrollTop < bar - 1;
  const top = isNudge ? before.top + distance : convert(scrollTop, bar, range);
  return { scrollTop, top: Math.max(0, Math.min(top, range)) };
}
