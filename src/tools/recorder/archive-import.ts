import { z } from 'zod';
import { traits } from '../arguments.js';
import { DEFAULT_RESULT_BYTES, freeText, positive } from '../parameters.js';
import { fit } from '../results/budget.js';
import { defineTool } from '../tool.js';

const IDS_SHOWN = 200;

export const archiveImport = defineTool({
  name: 'archive_import',
  module: 'recorder',
  description: 'Import a game log, fight archive or capture from importDirs. No path: list their files.',
  input: {
    path: freeText().optional(),
    dryRun: z.boolean().optional().describe('Only say what it holds'),
    format: z.string().optional().describe('A name. Default: detected'),
    draft: z
      .string()
      .register(traits, { jsonText: true })
      .refine((text) => text.trimStart().startsWith('{'), 'must be a format file as a JSON object')
      .optional()
      .describe(
        'A format file to try, as JSON: {patterns: [regex with groups time, level, logger, message], timeFormat, ' +
          'rules: [{match: regex whose groups become fields, type, set}], samples: [line]}',
      ),
    year: positive().optional().describe('For dates that lack it'),
    timeZone: z.string().optional().describe('For times with no offset'),
    keepRaw: z.boolean().optional().describe('Keep the original lines too'),
  },
  aliases: { file: 'path' },
  uses: ['inbox'],
  onlyReads: ({ path, dryRun }) => path === undefined || dryRun === true,
  async handler({ path, dryRun, draft, ...decoding }, { inbox, signal, progress }) {
    if (path === undefined) {
      const files = await inbox.list();
      return fit(files, DEFAULT_RESULT_BYTES, (shown) => ({
        hasMore: shown.length < files.length,
        importDirs: inbox.places,
        files: shown,
      }));
    }
    const options = { ...decoding, format: draft?.trimStart() ?? decoding.format, signal, progress };
    if (dryRun) {
      const { fights, ...dryRunReport } = await inbox.survey(path, options);
      return fit(fights, DEFAULT_RESULT_BYTES, (shown) => ({
        dryRun,
        ...dryRunReport,
        fightCount: fights.length,
        fights: shown,
      }));
    }
    const { encounters, ...report } = await inbox.import(path, options);
    return { ...report, encounterCount: encounters.length, encounters: encounters.slice(-IDS_SHOWN) };
  },
});
