import { z } from 'zod';
import type { Data } from '../../events/event.js';
import { BoundedMap } from '../bounded-map.js';

const entries = z.array(z.tuple([z.string(), z.string()])).default([]);
const boundedMap = (maxSize: number) => entries.transform((saved) => new BoundedMap(maxSize, saved));

const schema = z.object({
  /** Of the last line that had one. */
  hashLength: z.number().default(0),
  zoneId: z.number().optional(),
  inCombat: z.boolean().optional(),
  wipedAt: z.number().default(0),
  /** Identifies the use of an action that the last type 22 line belonged to. */
  lastUse: z.string().optional(),
  /** By actor id. Blank for an ally whom the log gives an owner but who is no pet. */
  owners: boundedMap(64),
  /** By player name. */
  worlds: boundedMap(100),
  /** By `_rsv_` key. */
  hiddenNames: boundedMap(400),
  /** The players whose statuses have been taken from a type 38 line. */
  listedIds: z.array(z.string()).default([]),
});

export type ActState = z.output<typeof schema>;

export function restoreState(saved: Data = {}): ActState {
  return schema.parse(saved);
}

export function saveState(state: ActState): Data {
  const { owners, worlds, hiddenNames, listedIds } = state;
  return {
    ...state,
    owners: [...owners],
    worlds: [...worlds],
    hiddenNames: [...hiddenNames],
    listedIds: [...listedIds],
  };
}

/** New raids keep their names out of the client's files: lines carry a key, which a type 262 line explains. */
export function reveal(name: string | undefined, state: ActState): string | undefined {
  return name?.startsWith('_rsv_') ? (state.hiddenNames.get(name) ?? name) : name;
}
