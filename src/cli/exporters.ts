import type { Access } from './access.js';
import { toCsv } from './csv.js';
import { storedEvents } from './pages.js';

export interface ExportRequest {
  access: Access;
  /** The shared filter, as a tool's arguments. */
  filter: { afterId?: number };
  fields: string[];
}

export type Exporter = (request: ExportRequest) => AsyncIterable<string | Uint8Array>;

export const EXPORTERS = new Map<string, Exporter>([
  [
    'ndjson',
    async function* ({ access, filter }) {
      for await (const event of storedEvents(access, filter)) yield `${JSON.stringify(event)}\n`;
    },
  ],
  ['csv', ({ access, filter, fields }) => toCsv(storedEvents(access, filter), fields)],
]);
