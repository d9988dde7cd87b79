import { defineConfig } from 'vitest/config';

const shared = { testTimeout: 120_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    globalSetup: 'test/support/build.ts',
    projects: [
      { test: { ...shared, name: 'main', include: ['test/**/*.test.ts'], exclude: ['test/corpus/**'] } },
      { test: { ...shared, name: 'corpus', include: ['test/corpus/**/*.test.ts'] } },
      { test: { name: 'bench', include: ['test/bench/{fights,captures}.ts'], testTimeout: 0, fileParallelism: false } },
    ],
  },
});
