import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { codeOf } from '../../common/errors.js';
import { formatInstant } from '../../common/text.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import type { RecordedEvent } from '../../events/event.js';
import { FULL_PAGE, type RecorderAccess } from '../access.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { wholeNumber, withFilter } from '../options.js';
import { reachRecorder } from '../remote.js';
import { inform, plural, print, printable, printJson, stopSignal } from '../terminal.js';

interface Options {
  lines: number;
  json?: boolean;
  follow: boolean;
  afterId?: number;
  since?: number;
}

const POLL_MS = 25_000;
const RECONNECT_MS = 250;
/** Errors that mean a restart. The owner's token changes with each one. */
const RESTART_CODES = ['unavailable', 'unauthorized', 'forbidden'];

function describe({ id, timestamp, source, type, subject, data }: RecordedEvent): string {
  const columns = [id, formatInstant(timestamp), source, type, subject, data && JSON.stringify(data)];
  return printable(columns.filter(Boolean).join('  '));
}

function reportSkippedImports(count: number | undefined): void {
  if (count) inform(`Passed over ${plural(count, 'imported event')}; see --include-imported.`);
}

class Tail {
  readonly #filter: object;
  readonly #json: boolean;
  #cursor: { afterId?: number; streamId?: string };

  constructor(filter: object, json: boolean, afterId: number | undefined) {
    this.#filter = filter;
    this.#json = json;
    this.#cursor = { afterId };
  }

  /** Puts the cursor before the last few events. */
  async rewind(access: RecorderAccess, count: number): Promise<void> {
    const args = { includeImported: false, ...this.#filter, ...FULL_PAGE, count };
    const { events, lastId, skippedImported, note } = await access.call('query_events', args);
    const oldest = events.at(-1);
    this.#cursor.afterId = oldest ? oldest.id - 1 : lastId;
    if (note) inform(note);
    if (!oldest) reportSkippedImports(skippedImported);
  }

  /** Prints every event after the cursor, waiting up to `timeoutMs` for the first. */
  async catchUp(access: RecorderAccess, timeoutMs: number, signal: AbortSignal): Promise<void> {
    for (let hasMore = true; hasMore && !signal.aborted; ) {
      const args = { ...this.#filter, ...this.#cursor, ...FULL_PAGE, timeoutMs };
      const page = await access.call('events_wait', args, signal);
      this.#cursor = { afterId: page.lastId, streamId: page.streamId };
      hasMore = page.hasMore;
      if (page.historyLost) inform('Some events after this point are no longer stored.');
      reportSkippedImports(page.skippedImported);
      for (const { source, reason } of page.gaps ?? []) inform(`Gap in ${source}: ${reason ?? 'events are missing'}`);
      for (const event of page.events) await (this.#json ? printJson(event) : print(describe(event)));
    }
  }
}

/** Never opens the directory itself, because its lock would keep a recorder from starting. */
async function followRecorder(tail: Tail, dataDirectory: string, stop: AbortSignal): Promise<void> {
  for (let wasRunning = true; !stop.aborted; await setTimeout(RECONNECT_MS)) {
    const access = await reachRecorder(dataDirectory);
    if (!access && wasRunning) inform('No recorder is running; waiting for one.');
    wasRunning = access !== undefined;
    try {
      while (access && !stop.aborted) await tail.catchUp(access, POLL_MS, stop);
    } catch (error) {
      if (!RESTART_CODES.includes(codeOf(error) ?? '')) throw error;
    }
  }
}

export function tailCommand(program: Command): void {
  withFilter(program.command('tail').description('print events as they arrive, one a line'))
    .option('-n, --lines <count>', 'begin with this many earlier events', wholeNumber, 10)
    .option('--include-imported', 'also print imported events')
    .option('--json', 'print each event as JSON')
    .option('--no-follow', 'stop at the newest event')
    .action(async ({ lines, json = false, follow, afterId, ...filter }: Options, command: Command) => {
      const stop = stopSignal();
      const configOptions = configOptionsOf(command);
      const tail = new Tail(filter, json, afterId);
      await withAccess(configOptions, async (access) => {
        if (afterId === undefined && filter.since === undefined && lines > 0) await tail.rewind(access, lines);
        await tail.catchUp(access, 0, stop);
      });
      if (follow) await followRecorder(tail, dataDirectoryOf(configOptions), stop);
    });
}
