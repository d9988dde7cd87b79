import { z } from 'zod';
import { brief } from '../../combat/summary.js';
import { AfterlogError } from '../../events/errors.js';
import type { Encounter, Encounters } from '../../recorder/encounters/encounters.js';
import { fit } from '../budget.js';
import { actorId, maxBytes, rowCount } from '../parameters.js';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId, fightFilter, findFights } from './choosing.js';

const SMALLEST_ROW_BYTES = 200;

export const offset = z
  .int()
  .refine((value) => value >= 0, 'must be 0 or more')
  .default(0);

/** The part of a result that says whether rows were left out, and how to get them. */
export function paged(offset: number, shown: number, total: number) {
  const hasMore = offset + shown < total;
  return { hasMore, nextOffset: hasMore ? offset + shown : undefined };
}

export function describe({ summary, pinned, bytes }: Encounter) {
  return { ...brief(summary), payloadBytes: bytes, pinned: pinned || undefined };
}

function statusOf(encounters: Encounters) {
  const { enabled, expiresAt, idleMs, silenceMs } = encounters.settings;
  const { directory, count, diskBytes, limits } = encounters.usage();
  const all = encounters.list();
  const activeIds = all.filter(({ open }) => open).map(({ summary }) => summary.id);
  return {
    enabled,
    scope: 'all',
    continuous: expiresAt === undefined,
    expiresAt,
    activeEncounterId: activeIds[0],
    activeEncounters: activeIds.length,
    retainedEncounters: count,
    pinnedEncounters: all.filter(({ pinned }) => pinned).length,
    maxEvents: null,
    maxEncounters: limits.maxCount,
    idleSeconds: idleMs / 1000,
    silenceSeconds: silenceMs / 1000,
    archive: {
      directory,
      retainedFiles: count,
      retainedBytes: diskBytes,
      maxBytes: limits.maxBytes,
      maxFiles: limits.maxCount,
      maxDays: limits.maxAgeDays,
    },
    coverage: 'Every event that a source sends during a fight, unsampled and with no cap on length.',
  };
}

export const recordingStatus = defineTool({
  name: 'combat_recording_status',
  module: 'combat',
  description: 'Whether fights are being archived, the one in progress, and the room used.',
  input: {},
  uses: ['encounters'],
  handler: (_, { encounters }) => statusOf(encounters),
});

export const recordingConfigure = defineTool({
  name: 'combat_recording_configure',
  module: 'combat',
  description: 'Switch the archiving of live fights on or off, or pin fights so that retention never removes them.',
  input: {
    enabled: z.boolean().optional(),
    durationSeconds: z.int().min(0).max(86_400).optional().describe('Then switch off. 0: never'),
    pin: z.array(z.string()).optional().describe('Encounter ids'),
    unpin: z.array(z.string()).optional(),
    scope: z.enum(['all', 'local']).optional(),
    maxEvents: z.int().optional().describe('Ignored'),
    maxEncounters: z.int().optional().describe('Ignored'),
  },
  uses: ['encounters', 'encounterControl'],
  async handler({ enabled, durationSeconds, pin = [], unpin = [], scope, maxEvents, maxEncounters }, means) {
    const { encounters, encounterControl } = means;
    if (scope === 'local' && enabled !== false) {
      const remedy = "set it in DalamudMCP, with its own combat_recording_configure, or filter by actor 'me'";
      throw new AfterlogError(
        'invalid_argument',
        `Only the game can apply scope local: ${remedy}. Nothing was changed.`,
      );
    }
    if (enabled === undefined && (durationSeconds || pin.length + unpin.length === 0)) {
      throw new AfterlogError('invalid_argument', 'Give enabled, which durationSeconds needs too, or pin or unpin.');
    }
    const pins = [...pin, ...unpin].map((id, index) => ({
      id: encounters.get(id).summary.id,
      pinned: index < pin.length,
    }));
    await Promise.all(pins.map(({ id, pinned }) => encounterControl.setPinned(id, pinned)));
    if (enabled !== undefined) await encounterControl.setEnabled(enabled, (durationSeconds ?? 0) * 1000);
    const ignored =
      'maxEvents and maxEncounters are ignored: no fight is capped, and retention.encounters sets how many are kept.';
    return { ...statusOf(encounters), note: maxEvents || maxEncounters ? ignored : undefined };
  },
});

export const recordingList = defineTool({
  name: 'combat_recording_list',
  module: 'combat',
  description:
    "List fights, newest first, with outcome and the boss's lowest HP. zone, name and actor match part of a name. Other combat tools default to the newest fight, and count ms from the pull.",
  input: {
    ...fightFilter,
    actor: actorId().optional(),
    source: z.string().optional(),
    count: rowCount(1000),
    offset,
    maxBytes,
  },
  uses: ['encounters'],
  handler({ count, offset, maxBytes, ...filter }, { encounters }) {
    const all = encounters.list();
    const byId = new Map(all.map((encounter) => [encounter.summary.id, encounter]));
    const fights = findFights(all, filter);
    const rows = fights
      .slice(offset, offset + Math.min(count, Math.ceil(maxBytes / SMALLEST_ROW_BYTES)))
      .flatMap(({ primary, others }) => {
        const encounter = byId.get(primary.id);
        const alsoRecordedBy =
          others.length > 0 ? others.map(({ id, source, eventCount }) => ({ id, source, eventCount })) : undefined;
        return encounter ? [Object.assign(describe(encounter), { alsoRecordedBy })] : [];
      });
    return fit(rows, maxBytes, (shown) => ({
      ...paged(offset, shown.length, fights.length),
      matched: fights.length,
      encounters: shown,
    }));
  },
});

export const recordingExport = defineTool({
  name: 'combat_recording_export',
  module: 'combat',
  description: 'Write a fight to a file that imports again. The newest 10 files are kept.',
  input: {
    encounterId,
    anonymise: z.boolean().optional().describe('Rename players, drop chat'),
    raw: z.boolean().optional().describe("The log's own lines, if kept"),
  },
  aliases: { anonymize: 'anonymise' },
  uses: ['encounters', 'encounterFiles'],
  handler: ({ encounterId, ...options }, { encounters, encounterFiles, signal }) =>
    encounterFiles.export(chooseFight(encounters, encounterId).summary, options, signal),
});
