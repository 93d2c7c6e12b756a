import { once } from 'node:events';
import type { GlobalOptions } from '../options.js';
import { safeJson, safeLine } from './escape.js';
import { clearProgress } from './progress.js';

/** Writes a line of results, and waits for a slow reader. Stored text must have been made safe. */
export async function print(text: string): Promise<void> {
  if (process.stdout.isTTY) clearProgress();
  if (!process.stdout.write(`${text}\n`)) await once(process.stdout, 'drain');
}

/** Prints a command's result: as JSON with `--json`, and otherwise as `show` words it. */
export function printResult<T>({ json }: GlobalOptions, result: T, show: (result: T) => string): Promise<void> {
  clearProgress();
  return print(json ? safeJson(result, process.stdout.isTTY ? 2 : undefined) : show(result));
}

/** Writes a line to standard error. Stored text must have been made safe. */
export function printNote(text: string): void {
  clearProgress();
  process.stderr.write(`${text}\n`);
}

export function warn(text: string): void {
  printNote(`turnkeep: warning: ${safeLine(text)}`);
}
