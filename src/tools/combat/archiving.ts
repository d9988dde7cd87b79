import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import type { Fights } from '../../recorder/fights/fights.js';
import { defineTool } from '../tool.js';

function archivingStatus(fights: Fights) {
  const { enabled, expiresAt, idleMs, silenceMs } = fights.settings;
  const { directory, count, diskBytes, limits } = fights.usage();
  const all = fights.list();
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
      trashMaxDays: limits.trashMaxAgeDays,
    },
    coverage: 'Every event that a source sends during a fight, unsampled and with no cap on length.',
  };
}

export const recordingStatus = defineTool({
  name: 'combat_recording_status',
  module: 'combat',
  description: 'Whether fights are archived, the one in progress, and the room used.',
  input: {},
  uses: ['encounters'],
  handler: (_, { encounters }) => archivingStatus(encounters),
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
  async handler({ enabled, durationSeconds, pin = [], unpin = [], scope, maxEvents, maxEncounters }, context) {
    const { encounters, encounterControl } = context;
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
    return { ...archivingStatus(encounters), note: maxEvents || maxEncounters ? ignored : undefined };
  },
});
