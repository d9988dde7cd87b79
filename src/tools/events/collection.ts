import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { joinNotes } from '../../common/text.js';
import {
  type CollectionSettings,
  SWITCH_NAMES,
  SWITCHES,
  type Switch,
  switchedOffTypes,
} from '../../events/games/dalamud-collection.js';
import { traits } from '../arguments.js';
import { defineTool } from '../tool.js';

const members = (name: Switch) =>
  z
    .array(z.enum([...Object.keys(SWITCHES[name]), 'none']))
    .register(traits, { emptyList: true })
    .optional();

/** Fills in each switch that is not set with its default, which is all of its members. */
function withDefaults(settings: CollectionSettings): CollectionSettings {
  const allOn = Object.entries(SWITCHES).map(([name, types]) => [name, Object.keys(types)] as const);
  return { ...Object.fromEntries(allOn), ...settings };
}

/**
 * In DalamudMCP, `[]` turns a list off. But some clients fill in every argument, with `[]` or 0 for those they do not use.
 * Such a call has all the lists, and asks for something else too.
 */
function isPadded(args: Partial<CollectionSettings>): boolean {
  const lists = SWITCH_NAMES.map((name) => args[name]);
  return !lists.includes(undefined) && (args.throttleMs !== undefined || lists.some((list) => list?.length));
}

function noteOn(settings: CollectionSettings, ignored: Switch[]): string | undefined {
  const off = [...switchedOffTypes(settings).keys()];
  const sentences = [
    off.length > 0 && `Switched off for every source, so not stored: ${off.join(', ')}.`,
    ignored.length > 0 && `[] was taken as unused for ${ignored.join(', ')}. To empty a list, give ["none"].`,
  ];
  return joinNotes(sentences);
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
  description:
    'Change the throttle, or which state events are stored, for all clients. A list replaces the old one; ["none"] empties it.',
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
    const padded = isPadded(changes);
    if ([objectRange, nearbyPlayerRange].some((range) => range !== undefined && !(padded && range === 0))) {
      throw new AfterlogError(
        'invalid_argument',
        'Only the game can apply objectRange and nearbyPlayerRange: set them in DalamudMCP, with its own configure_event_collection. Nothing was changed.',
      );
    }
    const ignored = SWITCH_NAMES.filter((name) => padded && changes[name]?.length === 0);
    for (const name of SWITCH_NAMES) {
      if (ignored.includes(name)) delete changes[name];
      changes[name] &&= changes[name].filter((member) => member !== 'none');
    }
    await collection.change(changes);
    return { success: true, config: withDefaults(collection.settings), note: noteOn(collection.settings, ignored) };
  },
});
