import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/common/package.js';

test("loading the store in a program's own worker thread leaves that thread's messages alone", async () => {
  const store = pathToFileURL(packagePath('dist/store/store.js')).href;
  const program = `const { parentPort, workerData } = require('node:worker_threads');
    import(workerData).then(() => parentPort.postMessage(parentPort.listenerCount('message')));`;
  const worker = new Worker(program, { eval: true, execArgv: [], workerData: store });
  const [listeners] = await once(worker, 'message');
  await worker.terminate();
  expect(listeners).toBe(0);
});
