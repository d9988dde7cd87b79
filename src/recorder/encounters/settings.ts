import { z } from 'zod';
import { DEFAULT_RECORDING } from '../../pipeline/encounters/encounter-commands.js';

const seconds = (defaultMs: number) =>
  z
    .number()
    .min(1)
    .max(86_400)
    .default(defaultMs / 1000);

export const combatSettings = z.strictObject({
  idleSeconds: seconds(DEFAULT_RECORDING.idleMs),
  silenceSeconds: seconds(DEFAULT_RECORDING.silenceMs),
});
