import { z } from 'zod';
import { LIMITS } from '../../common/limits.js';
import { select } from '../../query/filter.js';
import type { Fights, StoredFight } from '../../recorder/fights/fights.js';
import { defineTool } from '../tool.js';
import { encounterId } from './choose-fight.js';
import { describe } from './recordings.js';

const FIGHT_BOUNDARIES = select({ types: ['encounter_start', 'combat_end', 'encounter_end'] });

/** A fight is `ended` once its outcome is known, and `archived` once deaths reported after the end are stored too. */
function stateOf(fight: StoredFight | undefined) {
  if (!fight) return 'not_retained';
  if (!fight.open) return 'archived';
  return fight.summary.endedAt === undefined ? 'active' : 'ended';
}

/** Returns a function that finds the live fight in progress, or else the next one to begin. */
function nextLiveFight(fights: Fights): () => StoredFight | undefined {
  const live = () => fights.list().filter(({ summary }) => !summary.imported);
  const finishedIds = new Set(live().flatMap(({ open, summary }) => (open ? [] : [summary.id])));
  let id: string | undefined;
  return () => {
    id ??= live().find(({ summary }) => !finishedIds.has(summary.id))?.summary.id;
    return id === undefined ? undefined : fights.find(id);
  };
}

export const recordingWait = defineTool({
  name: 'combat_recording_wait',
  module: 'combat',
  description: 'Wait for a fight to end: by default the running one, or the next.',
  input: {
    encounterId,
    phase: z.enum(['ended', 'archived']).default('archived'),
    timeoutMs: z.int().default(10_000),
    outcome: z.string().optional().catch(undefined).describe('Ignored'),
  },
  uses: ['encounters', 'log'],
  async handler({ encounterId, phase, timeoutMs }, { encounters, log, signal }) {
    const startedAt = performance.now();
    const deadline = startedAt + Math.min(timeoutMs, LIMITS.waitMs);
    const findFight = encounterId === undefined ? nextLiveFight(encounters) : () => encounters.find(encounterId);
    for (let gaveUp = false; ; ) {
      const fight = findFight();
      const state = fight || encounterId !== undefined ? stateOf(fight) : 'unavailable';
      const matched = state === 'archived' || state === phase;
      if (matched || gaveUp || state === 'not_retained') {
        return {
          encounterId: fight?.summary.id ?? encounterId,
          phase,
          matched,
          state,
          timedOut: !matched && state !== 'not_retained',
          elapsedMs: Math.round(performance.now() - startedAt),
          archiveAvailable: state === 'archived',
          outcome: fight?.summary.outcome,
          encounter: fight && describe(fight),
          note: timeoutMs > LIMITS.waitMs ? `timeoutMs was clamped to ${LIMITS.waitMs}.` : undefined,
        };
      }
      const query = { selection: FIGHT_BOUNDARIES, afterId: log.lastId, count: 1, maxBytes: 0, signal };
      const { outcome } = await log.wait(query, deadline - performance.now());
      gaveUp = outcome !== 'matched' || performance.now() >= deadline;
    }
  },
});
