import { type EventsToLoad, Fight } from '../../combat/analysis/fight.js';
import { type FightSummary, isFightSummary } from '../../combat/summary.js';
import { SerialQueue } from '../../common/async.js';
import { sumOf } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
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
      : `This fight passes ${limit}. events_stats sums any number of events, and combat_recording_read pages through a fight.`;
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
    const remedy = 'It may have expired; combat_recording_list shows those that are kept.';
    throw new AfterlogError('not_found', `There is no fight ${quote(id)}. ${remedy}`);
  }

  /** One fight's events, to be scanned as the log is. */
  reader(id: string): Pick<LogReader, 'scan'> {
    return { scan: (selection, options, visit) => this.#deps.archives.scan(id, selection, options, visit) };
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

  /** In log order. It stops after `limit` events. */
  async #read(id: string, { types, fields, since, only }: EventsToLoad, limit: number, signal?: AbortSignal) {
    const events: RecordedEvent[] = [];
    const selection = select({ types, since }, ...(only ? [only] : []));
    // An ordered scan filters an event before decoding the rest of its data, which is faster when few match.
    const options = { order: only ? 'oldest' : 'any', fields, signal } as const;
    await this.#deps.archives.scan(id, selection, options, (event) => events.push(event) < limit);
    return events.sort((a, b) => a.id - b.id);
  }

  /** The events of each fight, for one analysis. Throws `limit_exceeded` if they are too many. */
  #readForAnalysis(summaries: FightSummary[], toLoad: EventsToLoad, signal?: AbortSignal): Promise<RecordedEvent[][]> {
    const read = async () => {
      const lists: RecordedEvent[][] = [];
      let room = MAX_LOADED_EVENTS;
      for (const { id } of summaries) {
        const events = await this.#read(id, toLoad, room + 1, signal);
        room -= events.length;
        if (room < 0) throw tooManyEvents(lists.length);
        lists.push(events);
      }
      return lists;
    };
    return sumOf(summaries, ({ eventCount }) => eventCount) > LARGE_LOAD_EVENTS ? largeLoads.run(read) : read();
  }

  /** In log order, however many there are. */
  events(id: string, toLoad: EventsToLoad = {}, signal?: AbortSignal): Promise<RecordedEvent[]> {
    return this.#read(id, toLoad, Infinity, signal);
  }

  async eventsToAnalyse(summary: FightSummary, toLoad: EventsToLoad, signal?: AbortSignal): Promise<RecordedEvent[]> {
    const [events = []] = await this.#readForAnalysis([summary], toLoad, signal);
    return events;
  }

  async load(summary: FightSummary, toLoad: EventsToLoad, signal?: AbortSignal): Promise<Fight> {
    return new Fight(summary, await this.eventsToAnalyse(summary, toLoad, signal));
  }

  async loadAll(summaries: FightSummary[], toLoad: EventsToLoad, signal?: AbortSignal): Promise<Fight[]> {
    const lists = await this.#readForAnalysis(summaries, toLoad, signal);
    return summaries.map((summary, index) => new Fight(summary, lists[index] ?? []));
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
