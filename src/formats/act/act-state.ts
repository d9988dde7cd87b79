import { z } from 'zod';
import { boundedMapSchema } from '../decoder-state.js';

/** One of the two lines of an interrupt: the action, with who used it, or the cast that stopped. */
const interruptHalf = z.object({
  timestamp: z.number(),
  casterId: z.string(),
  isAction: z.boolean(),
  keys: z.record(z.string(), z.string().optional()),
});

export const actState = z.object({
  /** The length of the most recent line hash, used to detect a truncated last line. */
  hashLength: z.number().default(0),
  zoneId: z.number().optional(),
  inCombat: z.boolean().optional(),
  wipedAt: z.number().default(0),
  /** Identifies the use of an action that the last type 22 line belonged to. */
  lastUse: z.string().optional(),
  /** Owner ids by actor id. Empty for an ally that has an owner in the log but is not a pet. */
  owners: boundedMapSchema(64),
  /** Home worlds by player name. */
  worlds: boundedMapSchema(100),
  /** Real names by `_rsv_` key. */
  hiddenNames: boundedMapSchema(400),
  /** The names of statuses that players were given by others than players, by id. A cure gives only the id. */
  debuffNames: boundedMapSchema(32),
  /** The lines of the last moments that still wait for their other half. */
  interruptHalves: z.array(interruptHalf).default([]),
  /** The players whose statuses have been taken from a type 38 line. */
  listedIds: z.array(z.string()).default([]),
});

export type ActState = z.output<typeof actState>;

/** Lines from new raids carry an `_rsv_` key in place of a name. A type 262 line gives the key's real name. */
export function resolveName(name: string | undefined, state: ActState): string | undefined {
  return name?.startsWith('_rsv_') ? (state.hiddenNames.get(name) ?? name) : name;
}
