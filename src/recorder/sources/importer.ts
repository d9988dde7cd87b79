import { basename } from 'node:path';
import { AfterlogError } from '../../common/errors.js';
import { freeName } from '../../common/text.js';
import type { Intake } from '../../connectors/connector.js';
import { readShared, type SharedReport } from '../../connectors/files/read-shared.js';
import type { ReadOptions } from '../../connectors/files/read-whole.js';
import { loadFormats } from '../../connectors/format-files.js';
import { retryWhileBusy } from '../../connectors/runtime/outbox.js';
import { type ArchiveCategory, POSITIONS } from '../../events/commit/commit.js';
import { KINDS } from '../../events/event.js';
import { hidesArchives, hidesNothing, NOTHING_HIDDEN, type PrivacyRule } from '../../events/privacy.js';
import type { Format } from '../../formats/detect.js';
import type { DecodeOptions } from '../../formats/format.js';
import { DEFAULT_FIGHT_SETTINGS, FIGHT_SETTINGS } from '../../pipeline/commands.js';
import { select } from '../../query/filter.js';
import type { Dependencies } from '../dependencies.js';
import type { Reviews } from '../fights/reviews.js';
import { DryRun, type DryRunReport } from './dry-run.js';
import { Evictions } from './evictions.js';
import { type RecordReport, RecordSurvey } from './record-survey.js';

export interface ImportOptions
  extends Pick<DecodeOptions, 'year' | 'timeZone' | 'keepRaw' | 'includeLobby' | 'fileName' | 'modifiedAt'> {
  /** The file's name or path. The source is named after it. */
  name: string;
  /** The name of a format, or the JSON text of a format file. Default: found from the content. */
  format?: string;
  /** The input is a live stream: its events are not marked as imported, so waits see them. */
  live?: boolean;
  /** Store the whole file again, even if it was imported before. */
  again?: boolean;
}

export type ImportReport = Omit<SharedReport, 'archiveIds'> &
  Record<ArchiveCategory, string[]> & {
    /** How many fights were removed to make room. */
    evictedFights?: number;
  };

export type SurveyReport = Omit<SharedReport, 'archiveIds' | 'source'> & DryRunReport & Partial<RecordReport>;

const SOURCE_NAME_LENGTH = 200;

const doesNotFit = (setting: string, outcome: string) =>
  new AfterlogError('does_not_fit', `The import does not fit within ${setting}, ${outcome}.`);

/** Read as plain text, a log would show the chat that its own format hides. */
function checkRevealsNothing(chosen: Format, usual: Format | undefined, hidden: PrivacyRule): void {
  if (!usual || usual.name === chosen.name || usual.mayHide?.(hidden) === false) return;
  const reason = `This file is in the format ${usual.name}, which may hold events that are hidden from you`;
  throw new AfterlogError('forbidden', `${reason}. Only its owner can read it as another: afterlog import --format.`);
}

export class Importer {
  readonly #deps: Dependencies;
  readonly #intake: Intake;
  readonly #reviews: Reviews;
  readonly #prepare: () => Promise<void>;

  constructor(deps: Dependencies, reviews: Reviews, prepare: () => Promise<void>) {
    this.#reviews = reviews;
    this.#prepare = prepare;
    this.#deps = deps;
    this.#intake = {
      send: retryWhileBusy((batch) => deps.pipeline.push(batch)),
      position: (key) => deps.store.state.get(POSITIONS, key),
    };
  }

  /** The names of the formats that a file can be read as. */
  get formatNames(): string[] {
    return loadFormats(this.#deps.configuration.dataDirectory).names;
  }

  /** Streams a file into the log. What was stored before an error stays. `hidden` is the caller's privacy rule. */
  async import(
    bytes: AsyncIterable<Buffer>,
    options: ImportOptions,
    signal?: AbortSignal,
    hidden = NOTHING_HIDDEN,
  ): Promise<ImportReport> {
    const evictions = new Evictions();
    const watching = this.#deps.store.retention.evictions.subscribe(
      (evicted) => options.live || evictions.add(evicted),
    );
    const tellsOfFights = !hidesArchives(hidden, 'encounters');
    try {
      const report = await this.#store(bytes, options, evictions, signal, hidden);
      if (evictions.fightCount === 0 || !tellsOfFights) return report;
      return { ...report, evictedFights: evictions.fightCount, notes: [...report.notes, ...evictions.notes] };
    } catch (error) {
      if (error instanceof AfterlogError && tellsOfFights)
        error.message = [error.message, ...evictions.notes].join(' ');
      throw error;
    } finally {
      watching.unsubscribe();
    }
  }

  async #store(
    bytes: AsyncIterable<Buffer>,
    options: ImportOptions,
    evictions: Evictions,
    signal: AbortSignal | undefined,
    hidden: PrivacyRule,
  ): Promise<ImportReport> {
    const { store } = this.#deps;
    const { name, live, again } = options;
    await this.#prepare();
    const afterId = store.lastId;
    const categories = new Map<string, ArchiveCategory>();
    const { archiveIds, ...report } = await readShared(
      bytes,
      {
        ...this.#decodingOf(options, hidden),
        source: (earlier, entryName) => earlier ?? this.#freeSourceName(name, entryName),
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
    await this.#reviews.settle();
    if (!live) this.#checkNothingEvicted(afterId, categories, evictions);
    const idsOf = (category: ArchiveCategory) => [...categories.keys()].filter((id) => categories.get(id) === category);
    return { ...report, encounters: idsOf('encounters'), captures: idsOf('captures') };
  }

  /** A dry run: reports what a file holds without storing it. */
  async survey(
    bytes: AsyncIterable<Buffer>,
    options: ImportOptions,
    signal?: AbortSignal,
    hidden = NOTHING_HIDDEN,
  ): Promise<SurveyReport> {
    const dryRun = new DryRun(this.#deps.store.state.get(FIGHT_SETTINGS, '') ?? DEFAULT_FIGHT_SETTINGS, hidden);
    const records = new RecordSurvey(hidden);
    const decoding = this.#decodingOf({ ...options, live: false }, hidden);
    const request: ReadOptions = {
      formats: decoding.formats,
      options: { ...decoding.options, onRecord: (trace) => records.add(trace) },
      onDetected(format, usual) {
        decoding.onDetected(format, usual);
        records.expectRules(format.ruleNames ?? []);
      },
      source: () => 'dry run',
      isDryRun: true,
      imported: true,
      signal,
    };
    const { archiveIds, source, ...report } = await readShared(bytes, request, dryRun);
    return { ...report, ...dryRun.report(), ...records.report(), notes: [...report.notes, ...dryRun.notes] };
  }

  #decodingOf({ name, format, live, again, ...decoding }: ImportOptions, hidden: PrivacyRule) {
    const liveTime = live ? Date.now : undefined;
    return {
      options: { fileName: basename(name), ...decoding, now: Date.now(), liveTime },
      formats: loadFormats(this.#deps.configuration.dataDirectory, format),
      onDetected: (chosen: Format, usual: () => Format | undefined) => {
        if (format !== undefined && !hidesNothing(hidden)) checkRevealsNothing(chosen, usual(), hidden);
      },
    };
  }

  #recordCategories(archiveIds: string[], categories: Map<string, ArchiveCategory>): void {
    for (const id of archiveIds) {
      const category = categories.get(id) ?? this.#deps.store.archives.get(id)?.category;
      if (category) categories.set(id, category);
    }
  }

  #freeSourceName(path: string, entryName: string | undefined): string {
    const { store, configuration } = this.#deps;
    const base =
      [basename(path), entryName ?? []].flat().join('/').slice(0, SOURCE_NAME_LENGTH).toWellFormed() || 'import';
    const isTaken = (name: string) =>
      store.sources.get(name) !== undefined || configuration.settings.connectors.some((other) => other.name === name);
    return freeName(base, '#', isTaken);
  }

  /** Stops before retention removes any of the import, so that importing again with more room completes it. */
  #stopIfFull(afterId: number, archiveIds: string[]): void {
    const { retention } = this.#deps.store;
    const outgrown = archiveIds.map((id) => retention.outgrownBy(id)).find(Boolean);
    if (outgrown) throw doesNotFit(outgrown, 'so it stopped there: raise that setting and import it with --again');
    const kind = retention.kindAboutToLose(afterId);
    // A file's packets are kept in its capture, which has a limit of its own.
    if (kind && kind !== 'packet') {
      throw doesNotFit(
        'retention.maxBytes',
        'so it stopped there: raise that setting and import again to store the rest',
      );
    }
  }

  #checkNothingEvicted(afterId: number, categories: Map<string, ArchiveCategory>, evictions: Evictions): void {
    const { log, archives, retention } = this.#deps.store;
    const lostKinds = KINDS.filter((kind) => kind !== 'packet' && log.lostAfter(select({ kinds: [kind] }), afterId));
    const hasBossPulls = [...categories.keys()].some((id) => archives.get(id)?.summary.trash === false);
    const setting =
      lostKinds.map((kind) => retention.lastCause.get(kind)).find((cause) => cause?.match(/Count$|Bytes$/)) ??
      evictions.settingOutgrownBy(categories, hasBossPulls);
    if (setting)
      throw doesNotFit(setting, 'so its oldest part is already removed: raise that setting and import it with --again');
  }
}
