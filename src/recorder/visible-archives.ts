import type { ArchiveCategory } from '../events/commit.js';
import { type Hiding, hidesArchives, restrict } from '../events/hiding.js';
import type { ArchiveReader } from '../store/archive-reader.js';

export type Archives = Pick<ArchiveReader, 'get' | 'list' | 'usage' | 'scan' | 'at'>;

/** The archives as a reader from whom something is hidden sees them. */
export function visibleArchives(archives: ArchiveReader, hiding: () => Hiding): Archives {
  const shows = (category: ArchiveCategory) => !hidesArchives(hiding(), category);
  const get: Archives['get'] = (id) => {
    const record = archives.get(id);
    return record && shows(record.category) ? record : undefined;
  };
  return {
    get,
    list: (category) => (shows(category) ? archives.list(category) : []),
    usage: (category) => (shows(category) ? archives.usage(category) : { count: 0, diskBytes: 0 }),
    scan: (id, selection, options, visit) => archives.scan(id, restrict(selection, hiding), options, visit),
    // Only captures are read by position, and a packet is hidden only with its whole capture.
    at: (id, selection, position) => get(id) && archives.at(id, selection, position),
  };
}
