import { useLayoutEffect, useRef } from 'preact/hooks';

const TYPING = 'input:not([type=range]), textarea, select, dialog';

/** Single keys that act anywhere on the page, except while typing or in a dialog. */
export function useShortcuts(actions: Record<string, () => void>): void {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const action = latest.current[event.key];
      const isTyping = event.target instanceof Element && event.target.closest(TYPING);
      if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
