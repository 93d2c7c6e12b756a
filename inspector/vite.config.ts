import { defineConfig } from 'vite';

export default defineConfig({
  // The service may be mounted under any path.
  base: './',
  build: { outDir: '../dist/inspector', emptyOutDir: true, modulePreload: false, license: { fileName: 'licenses.md' } },
});
