import { type EventsToLoad, Fight } from '../../combat/analysis/fight.js';
import { type FightSummary, isFightSummary } from '../../combat/summary.js';
import { sumOf } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import { DEFAULT_FIGHT_SETTINGS, FIGHT_SETTINGS, type FightSettings } from '../../pipeline/commands.js';
import { type Filter, select } from '../../query/filter.js';
import type { ArchiveRecord } from '../../store/tables/archive-table.js';
import type { Dependencies } from '../dependencies.js';
import { type ExportOptions, exportFight } from './export.js';

export interface StoredFight {
  summary: FightSummary;
  open: boolean;
  pinned: boolean;
  /** The compressed size of the events sealed so far. */
  bytes: number;
}

const SHORTEST_ID_PREFIX = 6;
/** Limited because an analysis holds all its events in memory. */
const MAX_LOADED_EVENTS = 2_000_000;

function toStoredFight(record: ArchiveRecord | undefined): StoredFight | undefined {
  if (record?.category !== 'encounters') return undefined;
  const { summary, open, pinned, bytes, count } = record;
  if (!isFightSummary(summary)) return undefined;
  const deletedEvents = summary.eventCount - count;
  return {
    summary: deletedEvents > 0 ? { ...summary, eventCount: count, deletedEvents } : summary,
    open,
    pinned,
    bytes,
  };
}

/** Reads fights, running or finished. */
export class Fights {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  get settings(): FightSettings {
    return this.#deps.store.state.get(FIGHT_SETTINGS, '') ?? DEFAULT_FIGHT_SETTINGS;
  }

  usage() {
    const { archives, configuration } = this.#deps;
    const { dataDirectory, settings } = configuration;
    return { directory: dataDirectory, ...archives.usage('encounters'), limits: settings.retention.encounters };
  }

  /** Newest first, by event time. */
  list(): StoredFight[] {
    return this.#deps.archives.list('encounters').flatMap((record) => toStoredFight(record) ?? []);
  }

  /** Finds a fight by its id or a unique prefix of it, ignoring case. */
  find(id: string): StoredFight | undefined {
    const wanted = id.trim().toLowerCase();
    const exact = toStoredFight(this.#deps.archives.get(wanted));
    if (exact || wanted.length < SHORTEST_ID_PREFIX) return exact;
    const [only, another] = this.list().filter(({ summary }) => summary.id.startsWith(wanted));
    return another ? undefined : only;
  }

  get(id: string): StoredFight {
    const fight = this.find(id);
    if (fight) return fight;
    const remedy = 'It may have expired; combat_recording_list shows those that are kept.';
    throw new AfterlogError('not_found', `There is no fight ${quote(id)}. ${remedy}`);
  }

  /** Up to `count` matches after a cursor, in log order. */
  async page(
    id: string,
    filter: Filter,
    afterId: number,
    count: number,
    signal?: AbortSignal,
  ): Promise<RecordedEvent[]> {
    const events: RecordedEvent[] = [];
    const options = { afterId, limit: count, signal };
    await this.#deps.archives.scan(id, select(filter), options, (event) => events.push(event) < count);
    return events;
  }

  /** In log order. */
  async events(
    id: string,
    { types, fields, since, only }: EventsToLoad = {},
    signal?: AbortSignal,
  ): Promise<RecordedEvent[]> {
    const events: RecordedEvent[] = [];
    const selection = select({ types, since }, ...(only ? [only] : []));
    // An ordered scan filters an event before decoding the rest of its data, which is faster when few match.
    const options = { order: only ? 'oldest' : 'any', fields, signal } as const;
    await this.#deps.archives.scan(id, selection, options, (event) => events.push(event) > 0);
    return events.sort((a, b) => a.id - b.id);
  }

  async load(summary: FightSummary, toLoad: EventsToLoad, signal?: AbortSignal): Promise<Fight> {
    return new Fight(summary, await this.events(summary.id, toLoad, signal));
  }

  async loadAll(summaries: FightSummary[], toLoad: EventsToLoad, signal?: AbortSignal): Promise<Fight[]> {
    const fights: Fight[] = [];
    for (const summary of summaries) {
      if (sumOf(fights, (fight) => fight.events.length) > MAX_LOADED_EVENTS) {
        const limit = `the limit of ${MAX_LOADED_EVENTS} events in one analysis`;
        throw new AfterlogError(
          'limit_exceeded',
          `These fights pass ${limit}. Ask for ${fights.length} or fewer at a time.`,
        );
      }
      fights.push(await this.load(summary, toLoad, signal));
    }
    return fights;
  }

  /** Throws at once if there is no such fight. */
  export(id: string, options: ExportOptions): AsyncIterable<Uint8Array> {
    const { summary } = this.get(id);
    const read = () => this.events(summary.id);
    return (async function* () {
      yield* exportFight(summary, await read(), options).buffers;
    })();
  }
}
