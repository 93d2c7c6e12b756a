import { useState } from 'preact/hooks';
import { asError } from './use-load.js';

/** Something that the reader asks for, which may take a while or fail. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; error?: Error }>({ isBusy: false });
  async function run(action: () => Promise<unknown>): Promise<void> {
    setState({ isBusy: true });
    try {
      await action();
      setState({ isBusy: false });
    } catch (cause) {
      setState({ isBusy: false, error: asError(cause) });
    }
  }
  return { ...state, run };
}
