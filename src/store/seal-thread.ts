import { parentPort } from 'node:worker_threads';
import { type SealJob, seal } from './seal.js';

parentPort?.on('message', (job: SealJob) => parentPort?.postMessage(seal(job)));
