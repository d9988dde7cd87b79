import { availableParallelism } from 'node:os';
import { dirname, relative, resolve } from 'node:path';
import { defineConfig } from 'vitest/config';

const shared = { testTimeout: 120_000, hookTimeout: 60_000 };

/** Suites that need more than Node, or much time, and so are no part of `npm test`. */
const apart = {
  corpus: {},
  browser: { fileParallelism: false },
  cluster: { fileParallelism: false },
  faults: { testTimeout: 0 },
  wire: {},
  package: {},
  windows: { maxWorkers: 2, testTimeout: 300_000, globalSetup: 'test/windows/unpack.ts' },
};

/**
 * Points imports of src at dist, for Node to load by itself. Vitest's own loader would transform every module, and turn
 * each use of an import into a call of a getter.
 */
const compiledSource = {
  name: 'compiled-source',
  enforce: 'pre' as const,
  resolveId(id: string, importer = '') {
    const path = relative('src', resolve(dirname(importer), id));
    return id.startsWith('.') && !/^(\.\.|dashboard)/.test(path) ? resolve('dist', path) : undefined;
  },
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    projects: [
      {
        plugins: [compiledSource],
        test: {
          ...shared,
          name: 'main',
          server: { deps: { external: [/\/dist\//] } },
          // No test here uses TLS, and each process that Node starts would parse these certificates.
          env: { TEST_COMMAND: 'build/cli/main.js', NODE_EXTRA_CA_CERTS: '' },
          // Loading the source anew for each file would cost more than most files' tests. So a test puts back
          // whatever it changes in its process, and spies instead of calling `vi.mock`.
          isolate: false,
          // Fewer collections, and no helper threads for them: the cores are already busy.
          execArgv: ['--min-semi-space-size=32', '--max-semi-space-size=32', '--single-threaded-gc'],
          restoreMocks: true,
          unstubEnvs: true,
          // Many tests spend their time waiting for a timer or another process.
          maxWorkers: Math.min(availableParallelism() + 2, 8),
          include: ['test/**/*.test.ts'],
          exclude: Object.keys(apart).map((name) => `test/${name}/**`),
        },
      },
      ...Object.entries(apart).map(([name, options]) => ({
        test: { ...shared, ...options, name, include: [`test/${name}/**/*.test.ts`] },
      })),
      { test: { name: 'bench', include: ['test/bench/*.ts'], testTimeout: 0, fileParallelism: false } },
    ],
  },
});
