import { defineConfig } from 'vite';

export default defineConfig({
  // The service may be mounted under any path.
  base: './',
  build: {
    outDir: '../dist/inspector',
    emptyOutDir: true,
    modulePreload: false,
    // The first with `light-dark()`, whose imitation would ignore the theme switch.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    license: { fileName: 'licenses.md' },
  },
});
