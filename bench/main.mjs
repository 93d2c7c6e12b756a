import { parseArgs } from 'node:util';
import { CONTENDERS } from './contenders/index.mjs';
import { table } from './harness/format.mjs';
import { openSite } from './harness/site.mjs';
import { targetRows } from './harness/targets.mjs';

const { values } = parseArgs({
  options: {
    only: { type: 'string', default: 'load,append' },
    db: { type: 'string', default: 'sqlite,postgres' },
    peers: { type: 'string' },
    profile: { type: 'string' },
    quick: { type: 'boolean' },
  },
});
const scale = values.quick
  ? { sizes: [480, 4800], compared: 4800, appendedTo: 480, timing: { rounds: 10, slice: 30, warmUp: 500 } }
  : {
      sizes: [480, 4800, 48_000, 480_000],
      compared: 4800,
      appendedTo: 4800,
      timing: { rounds: 20, slice: 30, warmUp: 500 },
    };
const dbs = values.db.split(',');
const site = await openSite({ dbs, profile: values.profile });
try {
  const bench = { site, dbs, scale, contenders: CONTENDERS };
  const prepare = async (name) => (await import(`./measures/${name}.mjs`)).prepare(bench);
  const runs = await Promise.all(values.only.split(',').map(prepare));
  await site.settle();
  const targets = [];
  for (const run of runs) {
    const report = await run();
    for (const one of report.tables) console.log(`${table(one)}\n`);
    targets.push(...report.targets);
  }
  console.log(table({ rows: targetRows(dbs, targets) }));
} finally {
  await site.close();
}
