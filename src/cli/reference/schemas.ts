import { z } from 'zod';
import { KiB, LIMITS } from '../../common/limits.js';
import { settingsSchema } from '../../config/settings.js';
import { KINDS } from '../../events/event.js';
import { formatFileSchema } from '../../formats/text/format-file.js';
import { TOOLS } from '../../tools/catalog.js';

const name = z.string().min(1).max(LIMITS.nameLength);

/** The pipeline validates events without Zod, for speed. A test checks that this schema agrees with it. */
const event = z
  .strictObject({
    type: name,
    timestamp: z.union([z.number(), z.string()]).nullish().describe('Unix ms or ISO 8601. Default: now'),
    source: name.nullish().describe("Default: the connector's name"),
    kind: z.enum(KINDS).nullish().describe("Default: the type's usual kind, or data"),
    subject: z.string().nullish().describe('What the event is about'),
    data: z.looseObject({}).nullish(),
    id: z.unknown().optional().describe('Given by the recorder, and ignored on the way in'),
    imported: z.unknown().optional().describe('True if the event came from a file rather than live'),
  })
  .describe(`At most ${LIMITS.eventBytes / KiB} KiB as JSON, and ${LIMITS.eventDepth} levels deep.`);

function fromZod(title: string, schema: z.ZodType): object {
  const { $schema, ...rest } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return { $schema, title, ...rest };
}

export const SCHEMAS = {
  settings: fromZod('Afterlog settings (afterlog.json)', settingsSchema),
  event: fromZod('An Afterlog event', event),
  format: fromZod('An Afterlog format file', formatFileSchema),
  tools: {
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: "The arguments of Afterlog's tools",
    $defs: Object.fromEntries(
      TOOLS.map(({ name, description, inputSchema }) => [name, { description, ...inputSchema }]),
    ),
  },
};
