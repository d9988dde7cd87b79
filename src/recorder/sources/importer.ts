import { basename } from 'node:path';
import { AfterlogError } from '../../common/errors.js';
import { freeName } from '../../common/text.js';
import type { Intake } from '../../connectors/connector.js';
import { type FileReport, readWhole } from '../../connectors/files/read-whole.js';
import { retryWhileBusy } from '../../connectors/runtime/outbox.js';
import { type ArchiveCategory, POSITIONS } from '../../events/commit/commit.js';
import { KINDS } from '../../events/event.js';
import type { DecodeOptions } from '../../formats/format.js';
import { select } from '../../query/filter.js';
import type { Dependencies } from '../dependencies.js';

export interface ImportOptions extends Omit<DecodeOptions, 'now'> {
  /** The file's name or path. The source is named after it. */
  name: string;
  /** The input is a live stream: its events are not marked as imported, so waits see them. */
  live?: boolean;
  /** Store the whole file again, even if it was imported before. */
  again?: boolean;
}

export type ImportReport = Omit<FileReport, 'archiveIds'> & Record<ArchiveCategory, string[]>;

const SOURCE_NAME_LENGTH = 200;

const doesNotFit = (setting: string, outcome: string) =>
  new AfterlogError('does_not_fit', `The import does not fit within ${setting}, ${outcome}.`);

export class Importer {
  readonly #deps: Dependencies;
  readonly #intake: Intake;
  readonly #prepare: () => Promise<void>;

  constructor(deps: Dependencies, prepare: () => Promise<void>) {
    this.#prepare = prepare;
    this.#deps = deps;
    this.#intake = {
      send: retryWhileBusy((batch) => deps.pipeline.push(batch)),
      position: (key) => deps.store.state.get(POSITIONS, key),
    };
  }

  /** Streams a file of any known format into the log. What was stored before an error stays. */
  async import(
    bytes: AsyncIterable<Buffer>,
    { name, live, again, ...decoding }: ImportOptions,
    signal?: AbortSignal,
  ): Promise<ImportReport> {
    const { store } = this.#deps;
    await this.#prepare();
    const afterId = store.lastId;
    const categories = new Map<string, ArchiveCategory>();
    const { archiveIds, ...report } = await readWhole(
      bytes,
      {
        options: { ...decoding, now: Date.now() },
        source: (earlier) => earlier ?? this.#freeSourceName(name),
        imported: !live,
        live,
        again,
        signal,
        onCommitted: ({ archiveIds }) => {
          this.#recordCategories(archiveIds, categories);
          if (!live) this.#stopIfFull(afterId, archiveIds);
        },
      },
      this.#intake,
    );
    this.#recordCategories(archiveIds, categories);
    await store.settle();
    if (!live) this.#checkNothingEvicted(afterId, categories);
    const idsOf = (category: ArchiveCategory) => [...categories.keys()].filter((id) => categories.get(id) === category);
    return { ...report, encounters: idsOf('encounters'), captures: idsOf('captures') };
  }

  #recordCategories(archiveIds: string[], categories: Map<string, ArchiveCategory>): void {
    for (const id of archiveIds) {
      const category = categories.get(id) ?? this.#deps.store.archives.get(id)?.category;
      if (category) categories.set(id, category);
    }
  }

  #freeSourceName(path: string): string {
    const { store, configuration } = this.#deps;
    const base = basename(path).slice(0, SOURCE_NAME_LENGTH).toWellFormed() || 'import';
    const isTaken = (name: string) =>
      store.sources.get(name) !== undefined || configuration.settings.connectors.some((other) => other.name === name);
    return freeName(base, '#', isTaken);
  }

  /** Stops before retention removes any of the import, so that importing again with more room completes it. */
  #stopIfFull(afterId: number, archiveIds: string[]): void {
    const { retention } = this.#deps.store;
    const outgrown = archiveIds.map((id) => retention.outgrownBy(id)).find(Boolean);
    if (outgrown) throw doesNotFit(outgrown, 'so it stopped there: raise that setting and import it with --again');
    const kind = retention.threatened(afterId);
    // A file's packets are kept in its capture, which has a limit of its own.
    if (kind && kind !== 'packet') {
      throw doesNotFit(
        'retention.maxBytes',
        'so it stopped there: raise that setting and import again to store the rest',
      );
    }
  }

  #checkNothingEvicted(afterId: number, categories: Map<string, ArchiveCategory>): void {
    const { log, archives, retention } = this.#deps.store;
    const evicted = [
      ...KINDS.filter((kind) => kind !== 'packet' && log.lostAfter(select({ kinds: [kind] }), afterId)),
      ...[...categories].filter(([id]) => !archives.get(id)).map(([, category]) => category),
    ];
    const setting = evicted.map((what) => retention.lastCause.get(what)).find((cause) => cause?.match(/Count$|Bytes$/));
    if (setting)
      throw doesNotFit(setting, 'so its oldest part is already removed: raise that setting and import it with --again');
  }
}
