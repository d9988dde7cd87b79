import type { RecordedEvent } from '../../events/event.js';
import { type ApiError, asApiError, callTool, MAX_RESULT } from '../api.js';
import type { TypedFilter } from './filter.js';
import { type EventPage, type Row, rowsOf } from './rows.js';

const ROWS_WHILE_FOLLOWING = 3000;
/** About 40 MB of memory, and a tenth of the height that a browser can scroll. */
export const MAX_ROWS = 100_000;
const PAGE_ROWS = 300;
const RETRY_MS = 1000;
/** After this many full pages in a row, as in a large import, it is quicker to start again from the newest. */
const MAX_PAGES_BEHIND = 5;

type Message = ({ op: 'events' } & EventPage) | { op: 'error' };

export interface FeedSource {
  filter: TypedFilter;
  /** A further test, for what the filter cannot say. */
  keeps?(event: RecordedEvent): boolean;
}

/**
 * Consecutive events, newest first. It either follows new events, or is paused and only grows at its end. So no row
 * moves while someone reads or scrolls.
 */
export class Feed {
  rows: Row[] = [];
  hasOlder = false;
  /** Events that may have matched were removed. */
  historyLost = false;
  /** Why nothing matches. */
  note: string | undefined;
  isLoaded = false;
  error: ApiError | undefined;
  readonly #filter: TypedFilter;
  readonly #keeps: (event: RecordedEvent) => boolean;
  readonly #onChange: () => void;
  /** Where the next older page starts. */
  #beforeId: number | undefined;
  #requests = new AbortController();
  #isPaging = false;

  constructor({ filter, keeps = () => true }: FeedSource, onChange: () => void) {
    this.#filter = filter;
    this.#keeps = keeps;
    this.#onChange = onChange;
  }

  pause(): void {
    this.#requests.abort();
    this.#requests = new AbortController();
    this.#isPaging = false;
  }

  /** Shows the newest events, and then each that arrives. */
  async follow(): Promise<void> {
    this.pause();
    const { signal } = this.#requests;
    const page = await this.#read(undefined, signal);
    if (!page) return this.error?.isOffline ? this.#retry(signal, () => this.follow()) : undefined;
    Object.assign(this, { rows: [], historyLost: false, note: page.note, isLoaded: true });
    this.#append(page);
    this.#listen(page, signal);
  }

  async loadOlder(): Promise<void> {
    if (this.#isPaging || !this.hasOlder || this.rows.length >= MAX_ROWS) return;
    const { signal } = this.#requests;
    this.#isPaging = true;
    const page = await this.#read(this.#beforeId, signal);
    if (signal.aborted) return;
    this.#isPaging = false;
    if (page) this.#append(page);
  }

  async #read(beforeId: number | undefined, signal: AbortSignal): Promise<EventPage | undefined> {
    try {
      const args = { ...this.#filter, ...MAX_RESULT, count: PAGE_ROWS, beforeId };
      const page = await callTool('query_events', args, signal);
      this.error = undefined;
      if (signal.aborted) return undefined;
      // A page with nothing to show would look like the end.
      if (!page.hasMore || page.gaps?.length || page.events.some(this.#keeps)) return page;
      const older = await this.#read(page.nextBeforeId, signal);
      return older && { ...older, lastId: page.lastId };
    } catch (error) {
      if (!signal.aborted) this.error = asApiError(error);
      this.#onChange();
      return undefined;
    }
  }

  #rowsOf(page: EventPage): Row[] {
    return rowsOf({ ...page, events: page.events.filter(this.#keeps) });
  }

  #append(page: EventPage): void {
    this.rows = [...this.rows, ...this.#rowsOf(page)];
    this.#beforeId = page.nextBeforeId;
    this.hasOlder = page.hasMore;
    this.historyLost ||= page.historyLost;
    this.#onChange();
  }

  #prepend(page: EventPage): void {
    // Rows from before a loss would seem to lead straight up to the new ones.
    if (page.historyLost) return void this.follow();
    const rows = [...this.#rowsOf(page), ...this.rows];
    if (rows.length === this.rows.length) return;
    this.rows = rows.slice(0, ROWS_WHILE_FOLLOWING);
    if (rows.length > ROWS_WHILE_FOLLOWING) [this.hasOlder, this.#beforeId] = [true, this.rows.at(-1)?.id];
    this.#onChange();
  }

  #retry(signal: AbortSignal, again: () => void): void {
    setTimeout(() => signal.aborted || again(), RETRY_MS);
  }

  #listen({ lastId, streamId }: { lastId: number; streamId: string }, signal: AbortSignal): void {
    const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/v1/ws`);
    // Closing a socket that is still connecting is reported as an error.
    const close = () => socket.readyState === socket.OPEN && socket.close();
    let pagesBehind = 0;
    signal.addEventListener('abort', close);
    socket.onopen = () =>
      signal.aborted
        ? close()
        : socket.send(JSON.stringify({ op: 'follow', ...this.#filter, afterId: lastId, streamId }));
    socket.onclose = () => {
      signal.removeEventListener('abort', close);
      this.#retry(signal, () => this.#listen({ lastId, streamId }, signal));
    };
    socket.onmessage = ({ data }) => {
      if (signal.aborted) return;
      const message: Message = JSON.parse(data);
      // For example, the cursor belongs to another data directory. Start again from the newest.
      if (message.op === 'error') return this.#retry(signal, () => this.follow());
      pagesBehind = message.hasMore ? pagesBehind + 1 : 0;
      if (pagesBehind > MAX_PAGES_BEHIND) return void this.follow();
      lastId = message.lastId;
      this.#prepend(message);
    };
  }
}
