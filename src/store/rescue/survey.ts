import { crc32 } from 'node:zlib';
import { groupBy } from '../../common/collections.js';
import { formatBytes } from '../../common/text.js';
import { corruptChunk } from '../upkeep/verify.js';
import { PAGE_BYTES, type PageFile } from './page-file.js';
import { FoundRows } from './rows.js';

/** What a user loses with a page of each table. The other tables and the indexes are rebuilt. */
const CONTENTS = new Map([
  ['schema', 'the list of tables'],
  ['log', 'the streamId'],
  ['raw_rows', 'the newest events'],
  ['bodies', 'compressed events'],
  ['gaps', 'the list of gaps'],
  ['sources', "the sources' totals"],
  ['state', "subscriptions, producers' sequence numbers and connectors' positions"],
  ['archives', 'fights and captures'],
  ['archive_parts', 'the events of fights and captures'],
  ['audit', 'the audit trail'],
]);

const UNREADABLE = 'its bytes are missing, or do not match their checksum';

function fileProblems({ path, bytes, header, isCutShort, isBookkeepingDamaged }: PageFile): string[] {
  if (bytes === 0) return [`${path} is empty (0 bytes): whatever it held is gone.`];
  if (!header) return [`${path} does not begin as a database does: its first page is damaged.`];
  if (isCutShort)
    return [`${path} is cut short: its last ${formatBytes(header.pageCount * PAGE_BYTES - bytes)} are missing.`];
  return isBookkeepingDamaged ? [`The list of the pages in ${path} is damaged. It holds no events.`] : [];
}

function pageProblems({ lostPages }: FoundRows): string[] {
  return [...groupBy(lostPages, ([, table]) => table)].map(([table, pages]) => {
    const which =
      pages.length === 1 ? `Page ${pages[0]?.[0]} of the database is` : `${pages.length} pages of the database are`;
    const content =
      table === undefined ? 'data of an unknown kind' : (CONTENTS.get(table) ?? 'an index, which can be rebuilt');
    return `${which} damaged or missing, in the part that holds ${content}.`;
  });
}

/** Sorts what a database's pages hold into the intact and the lost, without writing to it. */
export function survey(file: PageFile) {
  const found = new FoundRows(file);
  const typeNames = new Map(found.of('types').map(({ rowid, values: [, , type] }) => [rowid, type]));
  const chunks = found
    .of('chunks')
    .map(({ values: [, firstId, lastId, typeId, kind, , maxTime, receivedAt, count, , bodyId] }) => {
      const type = typeNames.get(typeId) ?? kind;
      return { archiveId: null, firstId, lastId, typeId, kind, type, maxTime, receivedAt, count, bodyId };
    });
  const parts = found
    .of('archive_parts')
    .map(({ values: [archiveId, bodyId, firstId, lastId, kind, type, , , count] }) => {
      return { archiveId, bodyId, firstId, lastId, type: type || kind, count };
    });
  const rawRows = found.of('raw_rows').map(({ rowid, values: [, lastId, receivedAt, crc, body] }) => {
    return { seq: rowid, lastId, receivedAt, crc, body, isIntact: crc32(body) === crc };
  });
  const problems = [
    ...fileProblems(file),
    // An empty file has no pages to describe.
    ...(file.bytes === 0 ? [] : pageProblems(found)),
    ...[...chunks, ...parts]
      .filter(({ bodyId }) => !found.hasBody(bodyId))
      .map((lost) => corruptChunk(lost, UNREADABLE)),
    ...rawRows
      .filter(({ isIntact }) => !isIntact)
      .map(({ lastId }) => `A commit of unsealed events, up to id ${lastId}, is corrupt: ${UNREADABLE}.`),
  ];
  return { found, chunks, parts, rawRows, problems };
}

export type Survey = ReturnType<typeof survey>;
