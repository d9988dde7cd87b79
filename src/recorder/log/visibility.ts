import { sumOf } from '../../common/collections.js';
import { LIMITS } from '../../common/limits.js';
import { CHANNEL_FIELDS, mayHaveChannel } from '../../events/channels.js';
import type { ArchiveCategory } from '../../events/commit/commit.js';
import { forArchives, hidesArchives, hidesType, type PrivacyRule } from '../../events/privacy.js';
import { type Selection, select } from '../../query/filter.js';
import { withoutHidden } from '../../query/hiding.js';
import type { ArchiveReader } from '../../store/read/archive-reader.js';
import type { Censuses } from '../../store/read/censuses.js';
import type { TypeSummary } from '../../store/read/inventory.js';
import { mergeFields } from '../../store/tables/type-table.js';
import type { Page, PageQuery } from './page.js';

export type Archives = Pick<ArchiveReader, 'get' | 'list' | 'usage' | 'scan' | 'scanColumns' | 'at'>;

/** A view of the archives that leaves out what the privacy rule hides, and any private message that they hold. */
export function visibleArchives(archives: ArchiveReader, privacyRule: () => PrivacyRule): Archives {
  const shows = (category: ArchiveCategory) => !hidesArchives(privacyRule(), category);
  const get: Archives['get'] = (id) => {
    const record = archives.get(id);
    return record && shows(record.category) ? record : undefined;
  };
  function visible(selection: Selection): Selection {
    const rule = forArchives(privacyRule());
    return withoutHidden(selection, () => rule);
  }
  return {
    get,
    list: (category) => (shows(category) ? archives.list(category) : []),
    usage: (category) => (shows(category) ? archives.usage(category) : { count: 0, diskBytes: 0 }),
    scan: (id, selection, options, visit) => archives.scan(id, visible(selection), options, visit),
    scanColumns: (id, selection, options, visit) => archives.scanColumns(id, visible(selection), options, visit),
    // Only captures are read by position, and a packet is hidden only with its whole capture.
    at: (id, selection, position) => get(id) && archives.at(id, selection, position),
  };
}

type VisibleLog = { census: Censuses['of']; page(query: PageQuery): Promise<Page> };

const EVENTS_SAMPLED = 100;

/** The store's totals include hidden channels, so a type that has channels is counted again without them. */
async function recount(log: VisibleLog, stored: TypeSummary): Promise<TypeSummary[]> {
  const selection = select({ kinds: [stored.kind], types: [stored.type] });
  const count = sumOf(await log.census(selection, { envelope: [], fields: [] }), (entry) => entry.count);
  if (count === stored.count) return [stored];
  const { events } = await log.page({ selection, newestFirst: true, count: EVENTS_SAMPLED, maxBytes: Infinity });
  if (!events[0]) return [];
  const fields = mergeFields(
    [],
    events.flatMap(({ data }) => Object.keys(data ?? {})),
  );
  return [{ ...stored, count, fields, lastReceivedAt: events[0].timestamp }];
}

export async function visibleTypes(
  log: VisibleLog,
  stored: TypeSummary[],
  privacyRule: PrivacyRule,
): Promise<TypeSummary[]> {
  const visible: TypeSummary[] = [];
  for (const type of stored.filter((candidate) => !hidesType(privacyRule, candidate))) {
    // A full list of fields may have left any of them out.
    const fields = type.fields.length < LIMITS.listedFields ? type.fields : CHANNEL_FIELDS;
    const mayHideSome = privacyRule.channels.length > 0 && mayHaveChannel(type, fields);
    visible.push(...(mayHideSome ? await recount(log, type) : [type]));
  }
  return visible;
}
