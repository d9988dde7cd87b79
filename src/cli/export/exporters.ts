import { type RecorderAccess, storedEvents } from '../access.js';
import { inform } from '../terminal.js';
import { TRANSCRIPT_TYPES, toMarkdown } from './markdown.js';

interface ExportRequest {
  access: RecorderAccess;
  /** The shared filter, as a tool's arguments. */
  filter: { afterId?: number; types?: string[]; kinds?: string[] };
  fields: string[];
}

export type Exporter = (request: ExportRequest) => AsyncIterable<string | Uint8Array>;

export async function* toNdjson({ access, filter }: ExportRequest): AsyncIterable<string> {
  for await (const event of storedEvents(access, filter)) yield `${JSON.stringify(event)}\n`;
}

async function* toSpreadsheet({ access, filter, fields }: ExportRequest): AsyncIterable<string> {
  // Loaded here, so that the other formats do not load the CSV library.
  const { toCsv } = await import('./csv.js');
  yield* toCsv(storedEvents(access, filter), fields);
}

async function* toColumns({ access, filter }: ExportRequest): AsyncIterable<Uint8Array> {
  const { toParquet } = await import('../../sql/parquet.js');
  yield* toParquet(storedEvents(access, filter), inform);
}

function toTranscript({ access, filter }: ExportRequest): AsyncIterable<string> {
  const hasTypeFilter = filter.types !== undefined || filter.kinds !== undefined;
  const chosen = hasTypeFilter ? filter : { ...filter, types: TRANSCRIPT_TYPES };
  return toMarkdown(storedEvents(access, chosen), hasTypeFilter);
}

export const EXPORTERS = new Map<string, Exporter>([
  ['ndjson', toNdjson],
  ['csv', toSpreadsheet],
  ['parquet', toColumns],
  ['markdown', toTranscript],
]);
