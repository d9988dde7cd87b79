import { z } from 'zod';
import { boundedMapSchema } from '../decoder-state.js';

export const actState = z.object({
  /** Of the last line that had one. */
  hashLength: z.number().default(0),
  zoneId: z.number().optional(),
  inCombat: z.boolean().optional(),
  wipedAt: z.number().default(0),
  /** Identifies the use of an action that the last type 22 line belonged to. */
  lastUse: z.string().optional(),
  /** By actor id. Blank for an ally whom the log gives an owner but who is no pet. */
  owners: boundedMapSchema(64),
  /** By player name. */
  worlds: boundedMapSchema(100),
  /** By `_rsv_` key. */
  hiddenNames: boundedMapSchema(400),
  /** The players whose statuses have been taken from a type 38 line. */
  listedIds: z.array(z.string()).default([]),
});

export type ActState = z.output<typeof actState>;

/** New raids keep their names out of the client's files: lines carry a key, which a type 262 line explains. */
export function reveal(name: string | undefined, state: ActState): string | undefined {
  return name?.startsWith('_rsv_') ? (state.hiddenNames.get(name) ?? name) : name;
}
