import { execFile } from 'node:child_process';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

const QUINT = createRequire(import.meta.url).resolve('@informalsystems/quint/dist/src/cli.js');

/**
 * Simulates one module against all its invariants. Resolves to the invariants that were violated, the
 * number of traces that reached each witness, and Quint's own output. Rejects if Quint reached no verdict.
 */
export async function simulate(module, { file = 'variants.qnt', traces, steps, seed, flags = [], signal }) {
  const path = fileURLToPath(new URL(file, import.meta.url));
  const args = [
    ...['--max-semi-space-size=64', QUINT, 'run', path, `--main=${module}`, '--backend=typescript'],
    ...[`--max-samples=${traces}`, `--max-steps=${steps}`, `--seed=${seed}`, ...flags],
  ];
  const options = { env: { ...process.env, FORCE_COLOR: '0' }, maxBuffer: 2 ** 26, signal };
  const { error, output } = await new Promise((resolve) => {
    execFile(process.execPath, args, options, (error, stdout, stderr) => resolve({ error, output: stdout + stderr }));
  });

  const violated = [...output.matchAll(/❌ (\w+)/g)].map(([, name]) => name);
  const hasVerdict = error ? violated.length > 0 : output.includes('No violation found');
  if (!hasVerdict) throw new Error(`Quint failed on ${module}:\n${output}`, { cause: error });
  const witnesses = [...output.matchAll(/^(\w+) was observed in (\d+) trace/gm)].map(([, name, n]) => [
    name,
    Number(n),
  ]);
  return { violated, witnesses: new Map(witnesses), output };
}
