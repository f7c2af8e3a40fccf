/** Ties an element's scroll bars to a place among rows of any total height. */
import { useDebouncedCallback } from "@mantine/hooks";
import { useRef, useState, type RefObject } from "react";
import { afterScroll, barFor, type Place } from "./scroll";

const SETTLE_MS = 200;

interface Scroller extends Place {
  left: number;
  onScroll: () => void;
  scrollTo: (top: number) => void;
}

export function useScroller(element: RefObject<HTMLElement | null>, range: number): Scroller {
  const [shown, setShown] = useState({ top: 0, scrollTop: 0, left: 0 });
  const latest = useRef<Place>(shown);

  function show(place: Place): void {
    latest.current = place;
    setShown({ ...place, left: element.current!.scrollLeft });
  }

  function scrollTo(wanted: number): void {
    const top = Math.max(0, Math.min(wanted, range));
    element.current!.scrollTo({ top: barFor(top, range) });
    show({ top, scrollTop: element.current!.scrollTop });
  }

  // Nudges take the bar away from the place of the rows. It is put back when they end.
  const settle = useDebouncedCallback(() => {
    const { top, scrollTop } = latest.current;
    if (Math.abs(barFor(top, range) - scrollTop) > 2) scrollTo(top);
  }, SETTLE_MS);

  function onScroll(): void {
    const { scrollTop } = element.current!;
    show(scrollTop === latest.current.scrollTop ? latest.current : afterScroll(latest.current, scrollTop, range));
    settle();
  }

  return { ...shown, top: Math.min(shown.top, range), onScroll, scrollTo };
}
