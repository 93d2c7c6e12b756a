// Imports point inward: edges, then handles, then features, then the foundations.
const edges = '^src/(adapters|cli|client|embeddings|mcp|protocol|server|tools|transcripts)/';
const handles = '^src/(index|open|keep|user|session|handlers)\\.ts$';
const foundations = '^src/((db|formats|values)/|errors\\.ts$)';
const publicTypes = '^src/api/';

/** Scopes need only public things, so the core and the client share them. */
const scopes = '^src/scope/';

/** Pure functions of text, which an edge may share with the core. */
const pure = '^src/(formats/|values/|errors\\.ts$|context/(tokens|identifiers)\\.ts$)';

export default {
  forbidden: [
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'edges-use-only-the-public-handles',
      severity: 'error',
      from: { path: edges },
      to: { path: '^src/', pathNot: [edges, '^src/index\\.ts$', publicTypes, pure, scopes] },
    },
    {
      name: 'scopes-know-no-feature',
      severity: 'error',
      from: { path: scopes },
      to: { path: '^src/', pathNot: [scopes, publicTypes, pure] },
    },
    {
      name: 'the-core-knows-no-edge',
      severity: 'error',
      from: { path: '^src/', pathNot: edges },
      to: { path: edges },
    },
    {
      name: 'features-know-no-handle',
      severity: 'error',
      from: { path: '^src/', pathNot: [edges, handles] },
      to: { path: handles },
    },
    {
      name: 'foundations-know-no-feature',
      severity: 'error',
      from: { path: foundations },
      to: { path: '^src/', pathNot: [foundations, publicTypes] },
    },
    {
      name: 'no-development-dependency-at-run-time',
      severity: 'error',
      from: { path: '^src/' },
      to: { dependencyTypes: ['npm-dev'], dependencyTypesNot: ['npm', 'npm-peer', 'type-only'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
