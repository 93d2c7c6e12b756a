import { useEffect, useState } from 'preact/hooks';

/** A revision for what no feed tells of: it rises every `period` ms while the tab is visible. */
export function useTicks(period: number): number {
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => document.hidden || setTicks((count) => count + 1), period);
    return () => clearInterval(timer);
  }, [period]);
  return ticks;
}
