import { z } from 'zod';
import { STATE_EVENTS, stateAt, stateNote } from '../../combat/analysis/state.js';
import { TRAIL_MS } from '../../combat/summary.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { parseElapsed } from '../../common/text.js';
import { actorId, freeText, maxBytes } from '../parameters.js';
import { fit } from '../results/budget.js';
import { offset, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId, fightHeader } from './choose-fight.js';

const clockTime = z.string().transform((text, context) => {
  // A bare number could be meant as seconds or as ms.
  const ms = text.includes(':') ? parseElapsed(text) : undefined;
  if (ms === undefined) context.addIssue(`${quote(text)} is not a time such as 3:12`);
  return ms;
});

export const combatState = defineTool({
  name: 'combat_state',
  module: 'combat',
  description: "Everyone's HP, position, statuses and casts at a fight's atMs, or its end.",
  input: {
    encounterId,
    atMs: z.number().optional(),
    at: clockTime.optional().describe('Or as 3:12'),
    actor: actorId().optional(),
    status: freeText().optional().describe('Only its bearers'),
    lacking: freeText().optional().describe('Only players without this status'),
    debuffs: z.boolean().optional().describe('Only debuffs'),
    offset,
    maxBytes,
  },
  aliases: { elapsedMs: 'atMs', actorId: 'actor' },
  uses: ['encounters'],
  async handler({ encounterId, at, offset, maxBytes, ...query }, { encounters, signal }) {
    const { summary } = chooseFight(encounters, encounterId);
    const atMs = at ?? query.atMs ?? summary.durationMs;
    if (atMs > summary.durationMs + TRAIL_MS) {
      const remedy = `Give a time from the pull, up to ${summary.durationMs} ms.`;
      throw new AfterlogError('invalid_argument', `${atMs} ms is past the end of this fight. ${remedy}`);
    }
    const fight = await encounters.load(summary, STATE_EVENTS, signal);
    const actors = stateAt(fight, { ...query, atMs });
    const note = stateNote(fight, { ...query, atMs });
    return fit(actors.slice(offset), maxBytes, (shown) => ({
      ...paged(offset, shown.length, actors.length),
      ...fightHeader(summary),
      atMs,
      note,
      actors: shown,
    }));
  },
});
