import { z } from 'zod';
import { LIMITS } from '../../common/limits.js';
import { select } from '../../query/filter.js';
import type { Fights, StoredFight } from '../../recorder/fights/fights.js';
import { defineTool } from '../tool.js';
import { encounterId } from './choosing.js';
import { describe } from './recordings.js';

const TURNING_POINTS = select({ types: ['encounter_start', 'combat_end', 'encounter_end'] });

/** A fight has `ended` once its outcome is known, and is `archived` once the deaths that trail it are in. */
function stateOf(encounter: StoredFight | undefined) {
  if (!encounter) return 'not_retained';
  if (!encounter.open) return 'archived';
  return encounter.summary.endedAt === undefined ? 'active' : 'ended';
}

/** Picks the live fight in progress, or else the first that begins later. */
function nextLiveFight(encounters: Fights): () => StoredFight | undefined {
  const live = () => encounters.list().filter(({ summary }) => !summary.imported);
  const over = new Set(live().flatMap(({ open, summary }) => (open ? [] : [summary.id])));
  let id: string | undefined;
  return () => {
    id ??= live().find(({ summary }) => !over.has(summary.id))?.summary.id;
    return id === undefined ? undefined : encounters.find(id);
  };
}

export const recordingWait = defineTool({
  name: 'combat_recording_wait',
  module: 'combat',
  description: 'Wait for a fight to end: by default the one in progress, or else the next.',
  input: {
    encounterId,
    phase: z.enum(['ended', 'archived']).default('archived'),
    timeoutMs: z.int().default(10_000),
    outcome: z.string().optional().catch(undefined).describe('Ignored'),
  },
  uses: ['encounters', 'log'],
  async handler({ encounterId, phase, timeoutMs }, { encounters, log, signal }) {
    const beganAt = performance.now();
    const deadline = beganAt + Math.min(timeoutMs, LIMITS.waitMs);
    const look = encounterId === undefined ? nextLiveFight(encounters) : () => encounters.find(encounterId);
    for (let gaveUp = false; ; ) {
      const encounter = look();
      const state = encounter || encounterId !== undefined ? stateOf(encounter) : 'unavailable';
      const matched = state === 'archived' || state === phase;
      if (matched || gaveUp || state === 'not_retained') {
        return {
          encounterId: encounter?.summary.id ?? encounterId,
          phase,
          matched,
          state,
          timedOut: !matched && state !== 'not_retained',
          elapsedMs: Math.round(performance.now() - beganAt),
          archiveAvailable: state === 'archived',
          outcome: encounter?.summary.outcome,
          encounter: encounter && describe(encounter),
          note: timeoutMs > LIMITS.waitMs ? `timeoutMs was clamped to ${LIMITS.waitMs}.` : undefined,
        };
      }
      const query = { selection: TURNING_POINTS, afterId: log.lastId, count: 1, maxBytes: 0, signal };
      const { outcome } = await log.wait(query, deadline - performance.now());
      gaveUp = outcome !== 'matched' || performance.now() >= deadline;
    }
  },
});
