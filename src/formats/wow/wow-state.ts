import { z } from 'zod';
import { boundedMapSchema } from '../decoder-state.js';
import { clockState } from './wow-clock.js';

export const wowState = z.object({
  clock: clockState.default(() => ({})),
  zoneId: z.number().optional(),
  /** A digest of each unit's last `actor` event, by GUID. Eviction only causes a repeated event. */
  announced: boundedMapSchema(160),
  /** The player who owns each pet or guardian, by GUID. */
  owners: boundedMapSchema(160),
  localId: z.string().optional(),
  /** Each player's team in the current arena match. Unset outside one. */
  teams: z.array(z.tuple([z.string(), z.number()])).optional(),
  /** A Solo Shuffle round is running. The game marks its start but not its end. */
  inRound: z.boolean().optional(),
});

export type WowState = z.output<typeof wowState>;
