import { useEffect, useState } from 'preact/hooks';
import { adjust, type Params } from '../app/route.js';

/** Counts the reader's requests to go somewhere, because asking for the same place again leaves the address as it is. */
export function useJumps(): [jumps: number, jump: (changes: Params) => void] {
  const [jumps, setJumps] = useState(0);
  useEffect(() => {
    function onClick({ target }: MouseEvent): void {
      const link = target instanceof Element ? target.closest('a') : null;
      if (link?.href === location.href) setJumps((count) => count + 1);
    }
    addEventListener('click', onClick);
    return () => removeEventListener('click', onClick);
  }, []);
  function jump(changes: Params): void {
    adjust(changes);
    setJumps((count) => count + 1);
  }
  return [jumps, jump];
}
