import { defineConfig } from 'vite';

export default defineConfig({
  root: 'src/dashboard',
  logLevel: 'warn',
  build: {
    outDir: '../../dist/dashboard',
    // The names never change, and a recorder may be serving the files meanwhile.
    emptyOutDir: false,
    // The Content-Security-Policy allows no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: false,
    license: { fileName: 'licenses.md' },
    rolldownOptions: { output: { entryFileNames: 'assets/[name].js', assetFileNames: 'assets/[name][extname]' } },
  },
});
