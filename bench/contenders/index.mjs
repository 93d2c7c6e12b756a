// Who is measured. `module` is a file of this folder; `loads` gives a label to each of its ways to load.
// `largest` is the longest history that it gets, where a longer one would take minutes to fill or to measure.
export const CONTENDERS = [
  { id: 'floor', module: 'floor', label: 'Bare driver', loads: { tail: 'Bare driver' } },
  {
    id: 'turnkeep',
    module: 'turnkeep',
    label: 'Turnkeep',
    loads: { context: 'Turnkeep', window: 'Turnkeep, `window()`' },
  },
];
