import type { Cluster } from '../../cluster/cluster.js';
import { AfterlogError } from '../../common/errors.js';
import type { Commit } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import { hides, NOTHING_HIDDEN, type PrivacyRule } from '../../events/privacy.js';
import { heldValues } from '../../pipeline/apply/throttle.js';
import type { CensusEntry } from '../../query/census.js';
import type { ColumnKeys } from '../../query/columns.js';
import { compileFilter, type Selection } from '../../query/filter.js';
import { withoutHidden } from '../../query/hiding.js';
import type { TypeSummary } from '../../store/read/inventory.js';
import type { ColumnVisitor, ScanOptions, Visitor } from '../../store/read/visit.js';
import type { Store } from '../../store/store.js';
import { markedIds } from './marks.js';
import { type CheckedRange, type Page, type PageQuery, readPage } from './page.js';
import { RecentHeads } from './recent-heads.js';
import { visibleTypes } from './visibility.js';
import { Waiters, type WakeUp } from './waiters.js';

export interface Cursor {
  afterId?: number;
  streamId?: string;
}

export interface WaitResult {
  page: Page;
  /** The cursor that was used. */
  afterId: number;
  outcome: WakeUp['reason'];
  /** Set if a wait without a cursor timed out: the matches that arrived shortly before it began. */
  matchedBefore?: { count: number; afterId: number };
}

export const LOOK_BACK_MS = 30_000;

/** Reading the log: by page, by scan and by waiting. */
export class EventLog {
  readonly #store: Store;
  readonly #cluster: Cluster | undefined;
  readonly #waiters: Waiters;
  readonly #recentHeads: RecentHeads;
  readonly #privacyRule: (() => PrivacyRule) | undefined;
  /** Each selection with its mark as last looked up, for `lost`. */
  readonly #located = new WeakMap<Selection, Selection>();

  constructor(store: Store, cluster?: Cluster, unrestricted?: EventLog, privacyRule?: () => PrivacyRule) {
    this.#store = store;
    this.#cluster = cluster;
    this.#waiters = unrestricted ? unrestricted.#waiters : new Waiters(store.lastId);
    this.#recentHeads = unrestricted ? unrestricted.#recentHeads : new RecentHeads(store.lastId, LOOK_BACK_MS);
    this.#privacyRule = privacyRule;
  }

  /** A view of the same log that leaves out the events that the privacy rule hides. */
  hiding(privacyRule: () => PrivacyRule): EventLog {
    return new EventLog(this.#store, this.#cluster, this, privacyRule);
  }

  get hidden(): PrivacyRule {
    return this.#privacyRule?.() ?? NOTHING_HIDDEN;
  }

  get streamId(): string {
    return this.#store.streamId;
  }

  get lastId(): number {
    return this.#store.lastId;
  }

  get parkedWaits(): number {
    return this.#waiters.count;
  }

  types(): Promise<TypeSummary[]> {
    return visibleTypes(this, this.#store.types(), this.hidden);
  }

  /** In a cluster, waits briefly until this node has every event that any node has acknowledged. */
  async catchUp(): Promise<void> {
    await this.#cluster?.catchUp();
  }

  /** Rejects unless the cursor belongs to this log. */
  async check({ afterId = 0, streamId }: Cursor): Promise<void> {
    if (streamId !== undefined && streamId !== this.streamId) {
      throw new AfterlogError(
        'stream_changed',
        `That cursor belongs to another log; this one is ${this.streamId}. Start again with afterId 0, or with no cursor.`,
      );
    }
    const mayBeBehind = afterId > this.lastId && this.#cluster && !(await this.#cluster.confirmCaughtUp());
    if (mayBeBehind && afterId > this.lastId) {
      throw new AfterlogError(
        'unavailable',
        `This node has only reached event ${this.lastId}. Try the same cursor again soon, or on another node.`,
      );
    }
    if (afterId > this.lastId) {
      throw new AfterlogError(
        'invalid_cursor',
        `afterId ${afterId} is past the newest event, ${this.lastId}. Use the lastId of an earlier result, or 0 for the oldest.`,
      );
    }
  }

  async page(query: PageQuery & Cursor): Promise<Page> {
    await this.check(query);
    return this.#read({ ...query, selection: this.#visible(query.selection) });
  }

  /** Visits imported events too. To skip them, the visitor must check `selection.passesOver`. */
  async scan(selection: Selection, options: ScanOptions, visit: Visitor): Promise<void> {
    return this.#store.log.scan(await this.#prepared(selection), options, visit);
  }

  /** The same, by column. To skip imported events, the visitor must call `withoutSkipped`. */
  async scanColumns(selection: Selection, options: ScanOptions, visit: ColumnVisitor): Promise<void> {
    return this.#store.log.scanColumns(await this.#prepared(selection), options, visit);
  }

  /** The count and the latest of the events for each combination of `keys`. One may be given in several parts. */
  async census(selection: Selection, keys: ColumnKeys, signal?: AbortSignal): Promise<CensusEntry[]> {
    return this.#store.censuses.of(await this.#prepared(selection), keys, signal);
  }

  /** Whether events that the selection might have matched have been removed. */
  lost(selection: Selection, afterId?: number): boolean {
    return this.#store.log.lostAfter(
      this.#visible(this.#located.get(selection) ?? selection),
      afterId ?? 0,
      afterId === undefined ? selection.since : undefined,
    );
  }

  /** Without a cursor it waits from now, or from the selection's `since` or mark. */
  async wait(query: PageQuery & Cursor, timeoutMs: number): Promise<WaitResult> {
    await this.check(query);
    const { signal } = query;
    const selection = this.#visible(query.selection);
    const deadline = performance.now() + timeoutMs;
    const { mark } = selection.parsed;
    const fromNow = query.afterId === undefined && !Number.isFinite(selection.since) && mark === undefined;
    // Marks may be set during the wait, so it wakes for any match, and the page tells whether that is within the mark.
    const waking = mark === undefined ? selection : compileFilter({ ...selection.parsed, mark: undefined });
    const lookBackId = this.#recentHeads.earlier(performance.now());
    const cursor = { ...query, selection, afterId: fromNow ? this.cursorAtNow() : query.afterId };
    const afterId = cursor.afterId ?? 0;

    let outcome: WaitResult['outcome'] = 'matched';
    let page = await this.#read(cursor);
    while (page.events.length === 0 && outcome === 'matched') {
      const { lastId, historyLost, skippedImported = 0 } = page.position();
      if (historyLost && cursor.afterId !== undefined) break;
      const remainingMs = deadline - performance.now();
      const checked = { checkedThroughId: lastId, skipped: skippedImported };
      if (remainingMs <= 0) outcome = 'timeout';
      // Park only at the end of the log. Events committed during the scan are read first.
      else if (lastId === this.lastId) {
        const wakeUp = await this.#waiters.park(waking, remainingMs, signal);
        outcome = wakeUp.reason;
        checked.checkedThroughId = wakeUp.checkedThroughId;
        checked.skipped += wakeUp.skipped;
      }
      page = await this.#read(cursor, checked);
    }

    if (page.events.length > 0) return { page, afterId, outcome: 'matched' };
    const matchedBefore = fromNow ? await this.#matchesBetween(selection, lookBackId, afterId) : undefined;
    return { page, afterId, outcome, matchedBefore };
  }

  /** Resolves once an event after `afterId` may match, without reading it. */
  async untilMatch(selection: Selection, afterId: number, timeoutMs: number, signal?: AbortSignal) {
    if (afterId !== this.lastId) return 'matched';
    return (await this.#waiters.park(this.#visible(selection), timeoutMs, signal)).reason;
  }

  /** The newest id, as a cursor for what happens from now on. */
  cursorAtNow(): number {
    this.#recentHeads.cursorTimes.set(this.lastId, Date.now());
    return this.lastId;
  }

  /** When `cursorAtNow` last returned this id, if that is still known. */
  timeOfCursor(afterId: number): number | undefined {
    return this.#recentHeads.cursorTimes.get(afterId);
  }

  /** The values that the throttle holds. They have no ids yet, and will come after every stored event. */
  held(): RecordedEvent[] {
    const visible = heldValues(this.#store.state).filter((event) => !hides(this.hidden, event));
    return visible.map((event) => ({ ...event, id: Infinity }));
  }

  /** Called by the recorder after each commit. */
  onCommit(commit: Commit): void {
    this.#recentHeads.advance(this.lastId, performance.now());
    this.#waiters.notify(commit);
  }

  /** Called by the recorder when it stops: ends every wait. */
  release(): void {
    this.#waiters.release();
  }

  async #read(query: PageQuery, checked?: CheckedRange): Promise<Page> {
    if (query.selection.parsed.mark === undefined) return readPage(this.#store, query, checked);
    // Another mark may be set while this one is looked up, so the page ends where the log did before.
    const beforeId = Math.min(query.beforeId ?? Infinity, this.lastId + 1);
    return readPage(this.#store, { ...query, beforeId, selection: await this.#withinMark(query.selection) }, checked);
  }

  async #prepared(given: Selection): Promise<Selection> {
    const selection = await this.#withinMark(given);
    if (selection !== given) this.#located.set(given, selection);
    return this.#visible(selection);
  }

  #visible(selection: Selection): Selection {
    return this.#privacyRule ? withoutHidden(selection, this.#privacyRule) : selection;
  }

  async #withinMark(selection: Selection): Promise<Selection> {
    const { mark } = selection.parsed;
    return mark === undefined
      ? selection
      : compileFilter({ ...selection.parsed, markedIds: await markedIds(this, mark) });
  }

  async #matchesBetween(
    selection: Selection,
    afterId: number,
    throughId: number,
  ): Promise<WaitResult['matchedBefore']> {
    let count = 0;
    let firstId = throughId;
    await this.scan(selection, { afterId, beforeId: throughId + 1, order: 'any', fields: [] }, (event) => {
      if (selection.passesOver(event)) return true;
      count++;
      firstId = Math.min(firstId, event.id);
      return true;
    });
    return count > 0 ? { count, afterId: firstId - 1 } : undefined;
  }
}
