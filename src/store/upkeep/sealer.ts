import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { packagePath } from '../../common/package.js';
import { SEAL_WORKER, type SealJob, type SealResult } from './seal-worker.js';

// The path goes through dist, so that it also works when this module runs from source.
const WORKER_PATH = packagePath('dist/store/upkeep/seal-worker.js');

/** Sends seal jobs to a worker thread, which is started on demand and never touches the database. */
export class Sealer {
  #worker: Worker | undefined;

  /** Await each job before starting the next. */
  async seal(job: SealJob): Promise<SealResult> {
    this.#worker ??= new Worker(WORKER_PATH, { execArgv: [], workerData: SEAL_WORKER });
    this.#worker.postMessage(job);
    try {
      const [sealed] = await once(this.#worker, 'message');
      return sealed;
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }
}
