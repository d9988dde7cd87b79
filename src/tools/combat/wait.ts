import { z } from 'zod';
import { LIMITS } from '../../common/limits.js';
import { joinNotes } from '../../common/text.js';
import { select } from '../../query/filter.js';
import type { Fights, StoredFight } from '../../recorder/fights/fights.js';
import { defineTool } from '../tool.js';
import { encounterId } from './choose-fight.js';
import { judge, NO_GUARD, outcomeGuard, verdictDueAt } from './outcome-guard.js';
import { describe } from './recordings.js';

const BOUNDARY_TYPES = ['encounter_start', 'combat_end', 'encounter_end'];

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
  description: 'Wait for a fight to end: by default the running or next one.',
  input: {
    encounterId,
    phase: z.enum(['ended', 'archived']).default('archived'),
    timeoutMs: z.int().default(10_000),
    outcome: outcomeGuard.optional().describe('JSON guard'),
  },
  uses: ['encounters', 'log'],
  async handler({ encounterId, phase, timeoutMs, outcome: given }, { encounters, log, signal }) {
    const guard = given === NO_GUARD ? undefined : given;
    const notes = [
      timeoutMs > LIMITS.waitMs && `timeoutMs was clamped to ${LIMITS.waitMs}.`,
      given === NO_GUARD && 'The argument outcome is no JSON guard, and was not used: read outcome in this result.',
    ];
    const startedAt = performance.now();
    const deadline = startedAt + Math.min(timeoutMs, LIMITS.waitMs);
    const findFight = encounterId === undefined ? nextLiveFight(encounters) : () => encounters.find(encounterId);
    const selection = select({ types: guard ? [...BOUNDARY_TYPES, 'chat'] : BOUNDARY_TYPES });
    for (let gaveUp = false; ; ) {
      const afterId = log.lastId;
      const fight = findFight();
      const state = fight || encounterId !== undefined ? stateOf(fight) : 'unavailable';
      const verdict = guard && (await judge(guard, { log, fight: fight?.summary, encounters, signal }));
      const matched = (state === 'archived' || state === phase) && verdict?.state !== 'unknown';
      const isSettled = matched || state === 'not_retained' || (verdict?.state === 'unknown' && verdict.final);
      if (isSettled || gaveUp) {
        return {
          encounterId: fight?.summary.id ?? encounterId,
          phase,
          matched,
          state,
          timedOut: !isSettled,
          elapsedMs: Math.round(performance.now() - startedAt),
          archiveAvailable: state === 'archived',
          outcome: verdict ?? fight?.summary.outcome,
          encounter: fight && describe(fight),
          note: joinNotes(notes),
        };
      }
      const endedAt = fight?.summary.endedAt;
      const untilDueMs = verdict?.final === false && endedAt ? verdictDueAt(endedAt) - Date.now() : Infinity;
      const waitMs = Math.min(untilDueMs, deadline - performance.now());
      const { outcome } = await log.wait({ selection, afterId, count: 1, maxBytes: 0, signal }, waitMs);
      const isDue = outcome === 'timeout' && waitMs === untilDueMs;
      gaveUp = (outcome !== 'matched' && !isDue) || performance.now() >= deadline;
    }
  },
});
