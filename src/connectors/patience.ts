import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../events/errors.js';
import type { Intake } from './connector.js';

const BUSY_PAUSE_MS = 20;

/** A reader of our own can simply wait while the store is behind, where a remote producer must be told to retry. */
export function patiently(send: Intake['send']): Intake['send'] {
  return async (batch) => {
    for (;;) {
      try {
        return await send(batch);
      } catch (error) {
        if (codeOf(error) !== 'busy') throw error;
        await setTimeout(BUSY_PAUSE_MS);
      }
    }
  };
}
