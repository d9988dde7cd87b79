import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { SerialQueue } from '../../common/async.js';
import { packagePath } from '../../common/package.js';
import { SEAL_WORKER, type SealJob, type SealResult } from './seal-worker.js';

// The path goes through dist, so that it also works when this module runs from source.
const WORKER_PATH = packagePath('dist/store/upkeep/seal-worker.js');
const WORKER_IDLE_MS = 30_000;

/** Sends seal jobs to a worker thread, which runs only while there is demand and never touches the database. */
class Sealer {
  readonly #jobs = new SerialQueue();
  #worker: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  seal(job: SealJob): Promise<SealResult> {
    return this.#jobs.run(() => this.#send(job));
  }

  async #send(job: SealJob): Promise<SealResult> {
    clearTimeout(this.#idleTimer);
    this.#worker ??= new Worker(WORKER_PATH, { execArgv: [], workerData: SEAL_WORKER });
    const worker = this.#worker;
    // The thread keeps the process alive only while it has a job.
    worker.ref();
    try {
      worker.postMessage(job);
      const [sealed] = await once(worker, 'message');
      worker.unref();
      this.#idleTimer = setTimeout(() => void this.#stop(), WORKER_IDLE_MS).unref();
      return sealed;
    } catch (error) {
      await this.#stop();
      throw error;
    }
  }

  async #stop(): Promise<void> {
    const worker = this.#worker;
    this.#worker = undefined;
    await worker?.terminate();
  }
}

/** Shared by every store in the process, because starting the thread costs more than most jobs. */
export const sealer = new Sealer();
