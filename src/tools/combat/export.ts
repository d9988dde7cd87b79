import { z } from 'zod';
import { defineTool } from '../tool.js';
import { chooseFight, encounterId } from './choose-fight.js';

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
