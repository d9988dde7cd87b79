import { randomBytes } from 'node:crypto';
import { sumOf } from '../../common/collections.js';
import { AfterlogError } from '../../common/errors.js';
import { KiB } from '../../common/limits.js';
import { type CaptureWindow, sessionIdOf } from '../../events/capture.js';
import type { RecordedEvent } from '../../events/event.js';
import { readPacket } from '../../events/packet.js';
import { offer, openSummary } from '../../packets/capture-summary.js';
import { select } from '../../query/filter.js';
import type { Dependencies } from '../dependencies.js';
import type { Opcodes, PacketCatalog } from './opcodes.js';

/** How many bytes of packets `cut` puts in one journal entry. */
const FILL_BYTES = 512 * KiB;

const newSessionId = () => sessionIdOf(randomBytes(8));

/** Starts and stops captures. A capture only selects from packets that are recorded anyway. */
export class CaptureControl {
  readonly #deps: Dependencies;
  readonly #opcodes: Opcodes;

  constructor(deps: Dependencies, { opcodes }: PacketCatalog) {
    this.#deps = deps;
    this.#opcodes = opcodes;
  }

  /** Returns the session id. */
  async start(window: CaptureWindow, durationMs: number): Promise<string> {
    await this.#opcodes.followFile();
    const sessionId = newSessionId();
    await this.#deps.pipeline.command({ op: 'capture_start', sessionId, durationMs, window });
    return sessionId;
  }

  async stop(sessionId: string): Promise<void> {
    await this.#deps.pipeline.command({ op: 'capture_stop', sessionId });
  }

  /** Retention leaves a pinned capture alone, so the pinned ones together must fit its limits. */
  async setPinned(sessionId: string, pinned: boolean): Promise<void> {
    const { store, configuration, pipeline } = this.#deps;
    const { maxBytes, maxCount = Number.POSITIVE_INFINITY } = configuration.settings.retention.captures;
    await store.settle();
    const kept = store.archives.list('captures').filter((archive) => archive.pinned || archive.id === sessionId);
    if (pinned && (kept.length > maxCount || sumOf(kept, ({ bytes }) => bytes) > maxBytes)) {
      throw new AfterlogError(
        'does_not_fit',
        'The pinned captures would exceed retention.captures. Unpin one, or raise that setting.',
      );
    }
    await pipeline.command({ op: 'pin', archiveId: sessionId, pinned });
  }

  /** Makes a finished capture of packets that the log still has. Returns the session id. */
  async cut(window: CaptureWindow, { since, before }: { since?: number; before?: number }): Promise<string> {
    const { log, pipeline } = this.#deps;
    const sessionId = newSessionId();
    const createdAt = Date.now();
    const opcodeTable = (await this.#opcodes.table())?.sha256;
    const summary = openSummary({
      origin: 'past',
      createdAt,
      startedAt: since ?? 0,
      expiresAt: before ?? createdAt,
      window,
      opcodeTable,
    });
    const selection = select({ types: ['packet'], since, before });
    const range = { afterId: 0, beforeId: log.lastId + 1 };
    summary.historyLost = log.lost(selection) || undefined;
    for (let full = true; full && !summary.stopReason; ) {
      const events: RecordedEvent[] = [];
      let bytes = 0;
      await log.scan(selection, range, (event) => {
        range.afterId = event.id;
        const kept = offer(summary, event, readPacket(event.data));
        if (kept) events.push(kept);
        bytes += kept ? JSON.stringify(kept).length : 0;
        return bytes < FILL_BYTES && !summary.stopReason;
      });
      full = bytes >= FILL_BYTES;
      // Every entry marks the capture as stopped, so that a crash midway cannot leave it open for ever.
      const stopReason = summary.stopReason ?? (full ? 'interrupted' : 'end_of_window');
      const startedAt = since ?? summary.firstPacketAt ?? createdAt;
      await pipeline.command(
        { op: 'capture_fill', sessionId, summary: { ...summary, startedAt, stopReason }, events },
        bytes,
      );
    }
    return sessionId;
  }
}
