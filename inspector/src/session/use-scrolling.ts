import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Slice } from './use-slice.js';

/** How near to an end of what is loaded the reader comes before more is read, in pixels. */
const NEAR = 400;

/** Where to keep the view: at the end of the log, on its way to an event, or where the reader left it. */
type Place = { kind: 'end' } | { kind: 'event'; seq: number } | { kind: 'kept'; seq: number; offset: number };

const seqOf = (element: HTMLElement): number => Number(element.dataset.seq);
const placeOf = (seq: number | undefined): Place => (seq === undefined ? { kind: 'end' } : { kind: 'event', seq });

function offsetIn(scroller: HTMLElement, element: HTMLElement): number {
  return element.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
}

/** The event with this number or, since a number may be a rewind's or a change of state's, the nearest. */
function nearest(scroller: HTMLElement, seq: number): HTMLElement | undefined {
  const elements = [...scroller.querySelectorAll<HTMLElement>('[data-seq]')];
  return elements.sort((a, b) => Math.abs(seqOf(a) - seq) - Math.abs(seqOf(b) - seq))[0];
}

function holds({ events, centre, hasEarlier, hasLater }: Slice, seq: number): boolean {
  const [first = 0, last = 0] = [events[0]?.seq, events.at(-1)?.seq];
  return centre === seq || ((!hasEarlier || seq > first) && (!hasLater || seq < last));
}

/** Brings `target` into view at each jump, holds the view still as events come and go, and asks for more. */
export function useScrolling(
  slice: Slice | undefined,
  { target, jumps }: { target: number | undefined; jumps: number },
  moveTo: (seq?: number) => void,
) {
  const ref = useRef<HTMLDivElement>(null);
  const place = useRef(placeOf(target));
  /** Where this code last put the view, to tell its own scrolling from the reader's. */
  const ownTop = useRef<number | undefined>(undefined);

  function keep(scroller: HTMLElement): void {
    const rows = [...scroller.querySelectorAll<HTMLElement>('article[data-seq]')];
    const row = rows.find((element) => offsetIn(scroller, element) >= 0) ?? rows.at(-1);
    if (row) place.current = { kind: 'kept', seq: seqOf(row), offset: offsetIn(scroller, row) };
  }

  function restore(): void {
    const [scroller, wanted] = [ref.current, place.current];
    if (!scroller || !slice) return;
    if (wanted.kind === 'end') scroller.scrollTop = scroller.scrollHeight;
    else if (holds(slice, wanted.seq)) {
      const element = nearest(scroller, wanted.seq);
      const offset = wanted.kind === 'kept' ? wanted.offset : scroller.clientHeight / 3;
      if (element) scroller.scrollTop += offsetIn(scroller, element) - offset;
    }
    ownTop.current = scroller.scrollTop;
  }

  function show(seq: number | undefined): void {
    place.current = placeOf(seq);
    if (seq === undefined || !slice || slice.centre === undefined || !holds(slice, seq)) moveTo(seq);
    restore();
  }

  /** Reads around an event at the edge of the slice, and leaves the view where it is. */
  function extend(seq: number | undefined): void {
    if (ref.current) keep(ref.current);
    moveTo(seq);
  }

  function onScroll(): void {
    const scroller = ref.current;
    if (!scroller || !slice || scroller.scrollTop === ownTop.current) return;
    ownTop.current = undefined;
    const below = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
    keep(scroller);
    if (below < 2 && !slice.hasLater && target === undefined) show(undefined);
    else if (place.current.kind === 'kept') {
      const isNearEdge = (slice.hasEarlier && scroller.scrollTop < NEAR) || (slice.hasLater && below < NEAR);
      if (isNearEdge || slice.centre === undefined) moveTo(place.current.seq);
    }
  }

  useLayoutEffect(() => show(target), [target, jumps]);
  useLayoutEffect(restore);
  return { ref, onScroll, extend };
}
