import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { type CollectionSettings, SWITCHES, type Switch } from '../../events/games/dalamud-collection.js';
import { traits } from '../arguments.js';
import { defineTool } from '../tool.js';

/** An empty list turns every member off, as in DalamudMCP, and so does `none`. */
const members = (name: Switch) =>
  z
    .array(z.enum([...Object.keys(SWITCHES[name]), 'none']))
    .register(traits, { emptyList: true })
    .transform((list) => list.filter((member) => member !== 'none'))
    .optional();

/** Fills in each switch that is not set with its default, which is all of its members. */
function withDefaults(settings: CollectionSettings): CollectionSettings {
  const allOn = Object.entries(SWITCHES).map(([name, types]) => [name, Object.keys(types)] as const);
  return { ...Object.fromEntries(allOn), ...settings };
}

export const getEventConfig = defineTool({
  name: 'get_event_config',
  module: 'events',
  description: 'Which state events are collected, the throttle, and the count stored.',
  input: {},
  uses: ['log', 'status'],
  handler: async (_, { log, status }) => ({
    config: withDefaults(status.collection),
    bufferSize: sumOf(await log.types(), ({ count }) => count),
    maxBufferSize: status.maxCount ?? null,
  }),
});

export const configureEventCollection = defineTool({
  name: 'configure_event_collection',
  module: 'events',
  description: 'Change the throttle, or which state events are stored, for all clients. A list replaces the old one.',
  input: {
    throttleMs: z.int().min(50).max(60_000).register(traits, { zeroIsAbsent: true }).optional(),
    playerStats: members('playerStats'),
    targetStats: members('targetStats'),
    objectTypes: members('objectTypes'),
    combatEvents: members('combatEvents'),
    systemEvents: members('systemEvents'),
    objectRange: z.int().optional(),
    nearbyPlayerRange: z.int().optional(),
  },
  uses: ['collection'],
  async handler({ objectRange, nearbyPlayerRange, ...changes }, { collection }) {
    if (objectRange !== undefined || nearbyPlayerRange !== undefined) {
      throw new AfterlogError(
        'invalid_argument',
        'Only the game can apply objectRange and nearbyPlayerRange: set them in DalamudMCP, with its own configure_event_collection. Nothing was changed.',
      );
    }
    await collection.change(changes);
    return { success: true, config: withDefaults(collection.settings) };
  },
});
