import { z } from 'zod';
import type { EventInput } from '../../events/event.js';
import { freeSource, gapEvent } from '../connector.js';
import { gameStateSchema } from '../polled/game-state.js';
import { compareStates } from '../polled/state-changes.js';
import type { Instance } from './utility.js';

/** A client can drop off the list and return, and must then resume from its cursor. */
const MAX_DEPARTED = 8;

export const clientSchema = z.object({
  id: z.string(),
  epoch: z.string(),
  source: z.string(),
  chatCursor: z.number(),
  state: gameStateSchema,
  departed: z.boolean(),
});
export type GameClient = z.output<typeof clientSchema>;

/** Matches the known clients with those now listed. A reloaded plugin keeps its client's source and state. */
export function reconcile(
  known: GameClient[],
  instances: Instance[],
  name: string,
): { clients: GameClient[]; events: EventInput[] } {
  const isListed = ({ epoch }: GameClient) => instances.some((instance) => instance.epoch === epoch);
  const left = known.filter((client) => !client.departed && !isListed(client));
  const present = known.filter((client) => !client.departed && isListed(client));
  const arrivals = instances.filter(({ epoch }) => !present.some((client) => client.epoch === epoch));

  const events = left.flatMap(({ id, source, state }) => {
    const reloaded = arrivals.find((instance) => instance.id === id);
    if (reloaded) present.push({ id, epoch: reloaded.epoch, source, chatCursor: 0, state, departed: false });
    const gap = gapEvent({
      reason: reloaded ? 'The plugin was reloaded.' : 'The game client closed, or its plugin stopped.',
    });
    const logout = reloaded ? [] : compareStates(state, { loggedIn: false }).events;
    return [gap, ...logout].map((event) => ({ ...event, source }));
  });
  for (const { id, epoch } of arrivals) {
    if (present.some((client) => client.epoch === epoch)) continue;
    const chatCursor = known.find((client) => client.epoch === epoch)?.chatCursor ?? 0;
    present.push({ id, epoch, source: freeSource(name, present), chatCursor, state: {}, departed: false });
  }
  const departed = known
    .filter((client) => !isListed(client))
    .map((client) => ({ ...client, state: {}, departed: true }));
  return { clients: [...departed.slice(-MAX_DEPARTED), ...present], events };
}
