import { difficultyNameOf } from '../../combat/season/bosses.js';
import { brief, type FightSummary } from '../../combat/summary.js';
import type { StoredFight } from '../../recorder/fights/fights.js';
import { maxBytes, rowCount } from '../parameters.js';
import { fit } from '../results/budget.js';
import { offset, paged } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { describeStored } from './choose-fight.js';
import { listFights, listFilter } from './fight-list.js';

const SMALLEST_ROW_BYTES = 200;

export function describe({ summary, pinned, bytes }: StoredFight) {
  return {
    ...brief(summary),
    difficultyName: difficultyNameOf(summary),
    payloadBytes: bytes,
    pinned: pinned || undefined,
  };
}

export const describeCopies = (copies: FightSummary[]) =>
  copies.length > 0 ? copies.map(({ id, source, eventCount }) => ({ id, source, eventCount })) : undefined;

export const recordingList = defineTool({
  name: 'combat_recording_list',
  module: 'combat',
  description:
    'List fights, newest first, with outcome and boss HP. zone, name and actor match part of a name. Other combat tools default to the newest fight, and count ms from the pull.',
  input: {
    ...listFilter,
    count: rowCount(1000),
    offset,
    maxBytes,
  },
  uses: ['encounters'],
  handler({ count, offset, maxBytes, ...filter }, { encounters }) {
    const { fights, everyFight } = listFights(encounters.list(), filter);
    const rows = fights
      .slice(offset, offset + Math.min(count, Math.ceil(maxBytes / SMALLEST_ROW_BYTES)))
      .flatMap(({ primary, others, pull }) => {
        const fight = encounters.find(primary.id);
        const alsoRecordedBy = describeCopies(others);
        return fight ? [Object.assign(describe(fight), { pull: pull?.number, alsoRecordedBy })] : [];
      });
    return fit(rows, maxBytes, (shown) => ({
      ...paged(offset, shown.length, fights.length),
      matched: fights.length,
      note: fights.length === 0 ? describeStored(everyFight) : undefined,
      encounters: shown,
    }));
  },
});
