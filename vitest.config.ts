import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const shared = { testTimeout: 120_000, hookTimeout: 60_000 };

/** Suites that need more than Node, or much time, and so are no part of `npm test`. */
const apart = {
  corpus: {},
  browser: { fileParallelism: false },
  cluster: { fileParallelism: false },
  faults: { testTimeout: 0 },
  package: {},
};

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    projects: [
      {
        test: {
          ...shared,
          name: 'main',
          // Loading the source anew for each file would cost more than most files' tests. So a test puts back
          // whatever it changes in its process, and spies instead of calling `vi.mock`.
          isolate: false,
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
