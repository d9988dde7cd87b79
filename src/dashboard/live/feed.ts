import type { Filter } from '../../query/filter.js';
import { type ApiError, asApiError, callTool, MAX_RESULT } from '../api.js';
import { type EventPage, type Row, rowsOf } from './rows.js';

const MAX_ROWS = 3000;
const PAGE_ROWS = 300;
const RETRY_MS = 1000;
/** After this many full pages in a row, as in a large import, it is quicker to start again from the newest. */
const MAX_PAGES_BEHIND = 5;

type Message = ({ op: 'events' } & EventPage) | { op: 'error' };

/** A window of consecutive events, newest first. It either follows new events or pages in both directions. */
export class Feed {
  rows: Row[] = [];
  /** How many newer rows were dropped from the top to make room for older ones. */
  dropped = 0;
  hasOlder = false;
  historyLost = false;
  isLoaded = false;
  error: ApiError | undefined;
  readonly #filter: Filter;
  readonly #onChange: () => void;
  #requests = new AbortController();
  #isPaging = false;

  constructor(filter: Filter, onChange: () => void) {
    this.#filter = filter;
    this.#onChange = onChange;
  }

  pause(): void {
    this.#requests.abort();
    this.#requests = new AbortController();
  }

  /** Shows the newest events, and then each that arrives. */
  async follow(): Promise<void> {
    this.pause();
    const { signal } = this.#requests;
    const page = await this.#read({});
    if (!page) return this.error?.isOffline ? this.#retry(signal, () => this.follow()) : undefined;
    this.rows = [];
    this.dropped = 0;
    this.isLoaded = true;
    this.#append(page);
    this.#listen(page, signal);
  }

  async loadMore(towards: 'older' | 'newer'): Promise<void> {
    if (this.#isPaging || !(towards === 'older' ? this.hasOlder : this.dropped > 0)) return;
    this.#isPaging = true;
    const range =
      towards === 'older'
        ? { beforeId: this.rows.at(-1)?.id }
        : { afterId: this.rows[0]?.id, count: Math.min(PAGE_ROWS, this.dropped) };
    const page = await this.#read(range);
    this.#isPaging = false;
    if (!page) return;
    if (towards === 'older') return this.#append(page);
    const rows = rowsOf(page);
    this.dropped = page.hasMore ? Math.max(0, this.dropped - rows.length) : 0;
    this.#prepend(rows);
  }

  async #read(range: object): Promise<EventPage | undefined> {
    const { signal } = this.#requests;
    try {
      const args = { ...this.#filter, ...MAX_RESULT, count: PAGE_ROWS, ...range };
      const page = await callTool('query_events', args, signal);
      this.error = undefined;
      return signal.aborted ? undefined : page;
    } catch (error) {
      if (!signal.aborted) this.error = asApiError(error);
      this.#onChange();
      return undefined;
    }
  }

  #append(page: EventPage): void {
    const rows = [...this.rows, ...rowsOf(page)];
    this.rows = rows.slice(-MAX_ROWS);
    this.dropped += rows.length - this.rows.length;
    this.hasOlder = page.hasMore;
    this.historyLost = page.historyLost;
    this.#onChange();
  }

  #prepend(rows: Row[]): void {
    if (rows.length === 0) return;
    this.hasOlder ||= rows.length + this.rows.length > MAX_ROWS;
    this.rows = rows.concat(this.rows).slice(0, MAX_ROWS);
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
      this.#prepend(rowsOf(message));
    };
  }
}
