import { setImmediate } from 'node:timers/promises';
import { type EventsToLoad, Fight } from '../../combat/analysis/fight.js';
import { sliceKeeper } from '../../combat/analysis/slice-keeper.js';
import { type FightSummary, isFightSummary } from '../../combat/summary.js';
import { SerialQueue } from '../../common/async.js';
import { sumOf } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { collectLargeGarbage } from '../../common/memory.js';
import type { RecordedEvent } from '../../events/event.js';
import { DEFAULT_FIGHT_SETTINGS, FIGHT_SETTINGS, type FightSettings } from '../../pipeline/commands.js';
import { type Filter, select } from '../../query/filter.js';
import type { LogReader } from '../../store/read/log-reader.js';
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

interface LoadedEvents {
  /** In log order. */
  events: RecordedEvent[];
  /** How many were outside the slice, and not needed. */
  leftOut: number;
}

const SHORTEST_ID_PREFIX = 6;
/** An analysis holds all its events in memory, at about 500 bytes each. */
const MAX_LOADED_EVENTS = 750_000;
const LARGE_LOAD_EVENTS = 100_000;
/** Large analyses take turns, whoever asks, so that their memory does not add up. */
const largeLoads = new SerialQueue();

function tooManyEvents(fightsThatFit: number): AfterlogError {
  const limit = `the limit of ${MAX_LOADED_EVENTS} events in one analysis`;
  const message =
    fightsThatFit > 0
      ? `These fights pass ${limit}. Ask for ${fightsThatFit} or fewer at a time.`
      : `This fight passes ${limit}. Ask for a shorter slice with fromMs and toMs. events_stats sums any number of events, and combat_recording_read pages through a fight.`;
  return new AfterlogError('limit_exceeded', message);
}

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
    const remedy = this.list().some(({ summary }) => summary.id.startsWith(id.trim().toLowerCase()))
      ? `Give more of its id: at least ${SHORTEST_ID_PREFIX} characters, and enough to tell it from the others.`
      : 'It may have expired; combat_recording_list shows those that are kept.';
    throw new AfterlogError('not_found', `There is no fight ${quote(id)}. ${remedy}`);
  }

  /** One fight's events, to be scanned as the log is. */
  reader(id: string): Pick<LogReader, 'scan' | 'scanColumns'> {
    const { archives } = this.#deps;
    return { scan: archives.scan.bind(archives, id), scanColumns: archives.scanColumns.bind(archives, id) };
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

  /** It stops after `limit` events. */
  async #read(
    id: string,
    { types, fields, since, only }: EventsToLoad,
    { limit = Infinity, keeps }: { limit?: number; keeps?: (event: RecordedEvent) => boolean },
    signal?: AbortSignal,
  ): Promise<LoadedEvents> {
    const events: RecordedEvent[] = [];
    let leftOut = 0;
    const selection = select({ types, since }, ...(only ? [only] : []));
    // An ordered scan filters an event before decoding the rest of its data, which is faster when few match.
    const options = { order: only ? 'oldest' : 'any', fields, signal } as const;
    await this.#deps.archives.scan(id, selection, options, (event) => {
      if (keeps?.(event) === false) leftOut++;
      else events.push(event);
      return events.length < limit;
    });
    return { events: events.sort((a, b) => a.id - b.id), leftOut };
  }

  /** The events of each fight, for one analysis. Throws `limit_exceeded` if they are too many. */
  #readForAnalysis(summaries: FightSummary[], toLoad: EventsToLoad, signal?: AbortSignal): Promise<LoadedEvents[]> {
    const eventCount = sumOf(summaries, (summary) => summary.eventCount);
    const slice = eventCount > MAX_LOADED_EVENTS ? toLoad.slice : undefined;
    const read = async () => {
      const lists: LoadedEvents[] = [];
      let room = MAX_LOADED_EVENTS;
      for (const summary of summaries) {
        const keeps = slice && sliceKeeper(summary, slice);
        const loaded = await this.#read(summary.id, toLoad, { limit: room + 1, keeps }, signal);
        room -= loaded.events.length;
        if (room < 0) throw tooManyEvents(lists.length);
        lists.push(loaded);
      }
      return lists;
    };
    if (eventCount <= LARGE_LOAD_EVENTS) return read();
    // The previous caller analyses its events in this turn of the event loop.
    return largeLoads.run(() => setImmediate().then(collectLargeGarbage).then(read));
  }

  /** In log order, however many there are. */
  async events(id: string, toLoad: EventsToLoad = {}, signal?: AbortSignal): Promise<RecordedEvent[]> {
    return (await this.#read(id, toLoad, {}, signal)).events;
  }

  async eventsToAnalyse(summary: FightSummary, toLoad: EventsToLoad, signal?: AbortSignal): Promise<LoadedEvents> {
    const [loaded = { events: [], leftOut: 0 }] = await this.#readForAnalysis([summary], toLoad, signal);
    return loaded;
  }

  async load(summary: FightSummary, toLoad: EventsToLoad, signal?: AbortSignal): Promise<Fight> {
    return new Fight(summary, (await this.eventsToAnalyse(summary, toLoad, signal)).events);
  }

  async loadAll(summaries: FightSummary[], toLoad: EventsToLoad, signal?: AbortSignal): Promise<Fight[]> {
    const lists = await this.#readForAnalysis(summaries, toLoad, signal);
    return summaries.map((summary, index) => new Fight(summary, lists[index]?.events ?? []));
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
