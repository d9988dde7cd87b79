import { getOrCreate } from '../../common/collections.js';
import type { ArchiveWrite, Commit, SavedState, SourceActivity, StateNamespace } from '../../events/commit/commit.js';
import { FULL_ROOM, type Room } from '../../events/commit/room.js';
import type { NewEvent, RecordedEvent } from '../../events/event.js';

const emptyCommit = (): Commit => ({
  receivedAt: 0,
  events: [],
  state: new Map(),
  sources: new Map(),
  archives: new Map(),
});
const noActivity = (): SourceActivity => ({ stored: 0, throttled: 0, rejected: 0, live: false });
const noWrite = (): ArchiveWrite => ({ eventIds: [], copies: [] });

/** The commit that a group of entries is building. */
export class Draft {
  commit = emptyCommit();
  readonly #saved: SavedState;
  readonly #touchedArchives = new Set<string>();
  #lastId: number;

  constructor(
    lastId: number,
    saved: SavedState,
    public room: Room = FULL_ROOM,
  ) {
    this.#lastId = lastId;
    this.#saved = saved;
  }

  get lastId(): number {
    return this.#lastId;
  }

  /** The receipt time of the entry being applied. */
  get now(): number {
    return this.commit.receivedAt;
  }

  /** Gives an event its id and puts it in the log. */
  append(event: NewEvent): RecordedEvent {
    const { timestamp, source, kind, type, subject, data, imported } = event;
    const id = ++this.#lastId;
    // Keys are listed so that every event has one hidden class in V8, which is several times faster than a spread.
    const recorded =
      'id' in event ? Object.assign(event, { id }) : { id, timestamp, source, kind, type, subject, data, imported };
    this.commit.events.push(recorded);
    return recorded;
  }

  /** Reads saved state, including what this draft has written. */
  get<Value>(space: StateNamespace<Value>, key: string): Value | undefined {
    const written = this.commit.state.get(space.name);
    // The cast is safe: only `set` writes here, and it is typed by the namespace.
    return written?.has(key) ? (written.get(key) as Value | undefined) : this.#saved.get(space, key);
  }

  /** Every saved value, with what this draft has written, in the order of the keys. */
  list<Value>(space: StateNamespace<Value>): { key: string; value: Value; updatedAt: number }[] {
    const all = new Map(this.#saved.list(space).map(([key, value, updatedAt]) => [key, { key, value, updatedAt }]));
    for (const key of this.changedKeys(space)) {
      const value = this.get(space, key);
      if (value === undefined) all.delete(key);
      else all.set(key, { key, value, updatedAt: this.now });
    }
    return [...all.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  /** The keys that this draft has set or deleted. */
  changedKeys(space: StateNamespace<unknown>): Iterable<string> {
    return this.commit.state.get(space.name)?.keys() ?? [];
  }

  /** The value is serialised at commit, so later changes to it in this group are saved too. `undefined` deletes. */
  set<Value>(space: StateNamespace<Value>, key: string, value: Value | undefined): void {
    getOrCreate(this.commit.state, space.name, () => new Map()).set(key, value);
  }

  source(name: string): SourceActivity {
    return getOrCreate(this.commit.sources, name, noActivity);
  }

  archive(id: string): ArchiveWrite {
    this.#touchedArchives.add(id);
    return getOrCreate(this.commit.archives, id, noWrite);
  }

  /** Ends the draft. Stages hold on to it until the next group, which must not keep its events in memory. */
  takeCommit(): Commit {
    const { commit } = this;
    this.commit = emptyCommit();
    return commit;
  }

  /** The archives written to since the last call. */
  takeTouchedArchives(): string[] {
    const ids = [...this.#touchedArchives];
    this.#touchedArchives.clear();
    return ids;
  }
}
