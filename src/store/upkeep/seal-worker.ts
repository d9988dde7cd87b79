import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { packagePath } from '../../common/package.js';
import type { Sealed, SealJob } from './seal.js';

// Through dist, so that it is also found when this module runs from source.
const THREAD = packagePath('dist/store/upkeep/seal.js');

/** Compresses on a thread that exists only while there is work, and never touches the database. */
export class SealWorker {
  #worker: Worker | undefined;

  /** One job at a time. */
  async seal(job: SealJob): Promise<Sealed> {
    this.#worker ??= new Worker(THREAD, { execArgv: [] });
    this.#worker.postMessage(job);
    try {
      const [sealed] = await once(this.#worker, 'message');
      return sealed;
    } catch (error) {
      await this.rest();
      throw error;
    }
  }

  async rest(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }
}
