import { z } from 'zod';
import { brief } from '../../combat/summary.js';
import type { StoredFight } from '../../recorder/fights/fights.js';
import { actorId, maxBytes, rowCount } from '../parameters.js';
import { fit } from '../results/budget.js';
import { offset, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { fightFilter, findFights } from './choose-fight.js';

const SMALLEST_ROW_BYTES = 200;

export function describe({ summary, pinned, bytes }: StoredFight) {
  return { ...brief(summary), payloadBytes: bytes, pinned: pinned || undefined };
}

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
    const byId = new Map(all.map((fight) => [fight.summary.id, fight]));
    const fights = findFights(all, filter);
    const rows = fights
      .slice(offset, offset + Math.min(count, Math.ceil(maxBytes / SMALLEST_ROW_BYTES)))
      .flatMap(({ primary, others }) => {
        const fight = byId.get(primary.id);
        const alsoRecordedBy =
          others.length > 0 ? others.map(({ id, source, eventCount }) => ({ id, source, eventCount })) : undefined;
        return fight ? [Object.assign(describe(fight), { alsoRecordedBy })] : [];
      });
    return fit(rows, maxBytes, (shown) => ({
      ...paged(offset, shown.length, fights.length),
      matched: fights.length,
      encounters: shown,
    }));
  },
});
