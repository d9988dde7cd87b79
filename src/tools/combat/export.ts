import { z } from 'zod';
import type { FightSummary } from '../../combat/summary.js';
import type { Fights } from '../../recorder/fights/fights.js';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId, findFights } from './choose-fight.js';

/**
 * A log that was imported again to keep its raw lines left two copies of each fight, and either may be asked for. The
 * events are looked at, because a summary from version 0.1 does not say whether they have raw lines.
 */
async function copyWithRawLines(fights: Fights, asked: FightSummary, signal?: AbortSignal): Promise<FightSummary> {
  const groups = findFights(fights.list()).map(({ primary, others }) => [primary, ...others]);
  const copies = groups.find((group) => group.some(({ id }) => id === asked.id)) ?? [];
  for (const copy of [asked, ...copies]) {
    if ((await fights.page(copy.id, { where: ['raw exists'] }, 0, 1, signal)).length > 0) return copy;
  }
  return asked;
}

export const recordingExport = defineTool({
  name: 'combat_recording_export',
  module: 'combat',
  description: 'Write a fight to a file that imports again. The newest 10 are kept.',
  input: {
    encounterId,
    anonymise: z.boolean().optional().describe('Rename players, drop chat'),
    raw: z.boolean().optional().describe("The log's own lines, if kept"),
  },
  aliases: { anonymize: 'anonymise' },
  uses: ['encounters', 'encounterFiles'],
  async handler({ encounterId, ...options }, { encounters, encounterFiles, signal }) {
    const { summary } = chooseFight(encounters, encounterId);
    return encounterFiles.export(
      options.raw ? await copyWithRawLines(encounters, summary, signal) : summary,
      options,
      signal,
    );
  },
});
