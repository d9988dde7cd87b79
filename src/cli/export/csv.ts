import { stringify } from 'csv-stringify/sync';
import { formatInstant } from '../../common/text.js';
import type { RecordedEvent } from '../../events/event.js';
import { dataPath } from '../../query/paths.js';

const ENVELOPE = ['id', 'timestamp', 'time', 'source', 'kind', 'type', 'subject', 'imported'];

/** A spreadsheet runs a cell that begins like a formula, even after white space. */
const asText = (text: string) => (/^\s*[=+\-@＝＋－＠]|^[\t\r\n]/.test(text) ? `'${text}` : text);

function cell(value: unknown): string {
  if (value === undefined || value === null) return '';
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return asText(typeof value === 'string' ? value : JSON.stringify(value));
}

/** Without it, Excel does not read the file as UTF-8. */
export const BYTE_ORDER_MARK = '\uFEFF';

export const csvRow = (values: unknown[]) =>
  stringify([values.map(cell)], { record_delimiter: 'windows', quoted_match: /[\r\n;\t]/ });

/** `fields` are paths in `data` that get columns of their own, before the column with all of `data` as JSON. */
export async function* toCsv(events: AsyncIterable<RecordedEvent>, fields: string[]): AsyncIterable<string> {
  const paths = fields.map(dataPath);
  yield BYTE_ORDER_MARK + csvRow([...ENVELOPE, ...fields, 'data']);
  for await (const event of events) {
    const { id, timestamp, source, kind, type, subject, imported, data } = event;
    const envelope = [id, timestamp, formatInstant(timestamp), source, kind, type, subject, imported];
    yield csvRow([...envelope, ...paths.map((path) => path.read(event)), data]);
  }
}
