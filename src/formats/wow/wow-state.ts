import { z } from 'zod';
import { boundedMapSchema } from '../decoder-state.js';
import { clockState } from './wow-clock.js';

export const wowState = z.object({
  clock: clockState.default(() => ({})),
  zoneId: z.number().optional(),
  /** What was last announced of each actor, by GUID. One that is forgotten is only announced again. */
  announced: boundedMapSchema(160),
  /** The player behind each pet or guardian, by GUID. */
  owners: boundedMapSchema(160),
  localId: z.string().optional(),
  /** The team of each player in an arena match that one team will win. */
  teams: z.array(z.tuple([z.string(), z.number()])).optional(),
});

export type WowState = z.output<typeof wowState>;
