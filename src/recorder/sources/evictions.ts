import { groupBy } from '../../common/collections.js';
import { localDate } from '../../common/text.js';
import type { ArchiveCategory } from '../../events/commit/commit.js';
import type { EvictedArchive } from '../../store/upkeep/retention.js';

interface Eviction {
  id: string;
  category: ArchiveCategory;
  isTrash: boolean;
  startedAt: number;
  setting: string;
}

/** The archives that were removed to make room while an import ran. */
export class Evictions {
  readonly #all: Eviction[] = [];

  add({ record: { id, category, startedAt, summary }, setting }: EvictedArchive): void {
    this.#all.push({ id, category, isTrash: summary.trash === true, startedAt, setting });
  }

  /**
   * The setting that removed some of the import's own archives. Trash goes first however new it is, so an import that
   * keeps all its boss pulls still fits.
   */
  settingOutgrownBy(ownIds: ReadonlyMap<string, unknown>, hasBossPulls: boolean): string | undefined {
    return this.#all.find(({ id, isTrash }) => ownIds.has(id) && !(isTrash && hasBossPulls))?.setting;
  }

  get fightCount(): number {
    return this.#all.filter(({ category }) => category === 'encounters').length;
  }

  /** Of the fights, a sentence for each limit. */
  get notes(): string[] {
    const fights = this.#all.filter(({ category }) => category === 'encounters');
    return [...groupBy(fights, ({ setting }) => setting)].map(([setting, evicted]) => {
      const dates = evicted.map(({ startedAt }) => localDate(startedAt)).sort();
      const span = [...new Set([dates[0], dates.at(-1)])].join(' to ');
      const trash = evicted.filter(({ isTrash }) => isTrash).length;
      const count = evicted.length === 1 ? '1 fight was' : `${evicted.length} fights were`;
      const kinds = `trash: ${trash}, boss pulls and matches: ${evicted.length - trash}`;
      return `To stay within ${setting}, ${count} evicted, from ${span} (${kinds}). Raise it to keep more.`;
    });
  }
}
