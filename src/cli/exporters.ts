import type { Access } from './access.js';
import { toCsv } from './csv.js';
import { TRANSCRIPT_TYPES, toMarkdown } from './markdown.js';
import { storedEvents } from './pages.js';

export interface ExportRequest {
  access: Access;
  /** The shared filter, as a tool's arguments. */
  filter: { afterId?: number; types?: string[]; kinds?: string[] };
  fields: string[];
}

export type Exporter = (request: ExportRequest) => AsyncIterable<string | Uint8Array>;

export async function* toNdjson({ access, filter }: ExportRequest): AsyncIterable<string> {
  for await (const event of storedEvents(access, filter)) yield `${JSON.stringify(event)}\n`;
}

function toTranscript({ access, filter }: ExportRequest): AsyncIterable<string> {
  const isChosen = filter.types !== undefined || filter.kinds !== undefined;
  const chosen = isChosen ? filter : { ...filter, types: TRANSCRIPT_TYPES };
  return toMarkdown(storedEvents(access, chosen), isChosen);
}

export const EXPORTERS = new Map<string, Exporter>([
  ['ndjson', toNdjson],
  ['csv', ({ access, filter, fields }) => toCsv(storedEvents(access, filter), fields)],
  ['markdown', toTranscript],
]);
