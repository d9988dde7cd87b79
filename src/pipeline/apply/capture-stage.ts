import { createHash } from 'node:crypto';
import { AfterlogError } from '../../common/errors.js';
import {
  type CaptureSummary,
  type CaptureWindow,
  captureHeader,
  captureInfo,
  OPCODE_ORIGINS,
  type StopReason,
  sessionIdOf,
} from '../../events/capture.js';
import { type SavedState, stateNamespace } from '../../events/commit/commit.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import { type Packet, readPacket } from '../../events/packet.js';
import { offer, openSummary } from '../../packets/capture-summary.js';
import type { Command } from '../commands.js';
import type { Draft } from './draft.js';
import type { Lane, Lanes } from './lanes.js';
import type { Stage, StageFactory } from './stage.js';

const MAX_LIVE_CAPTURES = 16;
/** A capture is closed after this much silence. Otherwise that of a killed import would stay open and never expire. */
const ABANDONED_AFTER_MS = 3_600_000;

interface OpenCapture {
  sessionId: string;
  summary: CaptureSummary;
  /** The file that it is read from. A live capture has none. */
  lane?: { input: string; source: string };
}

const OPEN = stateNamespace<OpenCapture>('capture');

const openedBy = (draft: Draft) => ({
  createdAt: draft.now,
  opcodeTable: draft.get(OPCODE_ORIGINS, 'current')?.sha256,
});

/**
 * Whether a followed log has moved on from the lines that it had when it was found. It has no end that could close the
 * capture of those lines, so its first live event does.
 */
const isPastBacklog = ({ lane, summary }: OpenCapture, event: RecordedEvent) =>
  !event.imported && summary.lastFrame === undefined && lane?.source === event.source;

/**
 * Adds packets to captures: each capture file gets its own, and a live capture takes the packets that match its window.
 */
class CaptureStage implements Stage {
  readonly #lanes: Lanes;
  /** By input. */
  readonly #files = new Map<string, OpenCapture>();
  /** By session id. */
  readonly #windows = new Map<string, OpenCapture>();
  readonly #changed = new Set<OpenCapture>();

  constructor(saved: SavedState, lanes: Lanes) {
    this.#lanes = lanes;
    for (const [, capture] of saved.list(OPEN)) this.#keep(capture);
  }

  event(event: RecordedEvent, lane: Lane, draft: Draft): void {
    const file = this.#files.get(lane.input);
    if (file && isPastBacklog(file, event)) this.#stop(file, 'end_of_input');
    if (event.type !== 'packet') return;
    const packet = readPacket(event.data);
    // A capture file that comes through a pipe is live, and so not marked as imported.
    if (event.imported || (packet?.frame !== undefined && lane.input.startsWith('file:'))) {
      const capture = this.#files.get(lane.input) ?? this.#openFile(lane, event.timestamp, draft);
      this.#offer(capture, event, packet, draft);
    }
    for (const capture of this.#windows.values()) {
      if (this.#endOf(capture, draft.now) <= draft.now) this.#stop(capture, 'timeout');
      else this.#offer(capture, event, packet, draft);
    }
  }

  endInput(input: string, draft: Draft, about?: Data): void {
    const info = captureInfo.safeParse(about).data;
    // A file with no packets still gets an empty capture. A file whose packets were all imported before gets none.
    const empty = () =>
      info?.packets === 0 && this.#openFile({ input, source: '' }, info.firstFrameAt ?? draft.now, draft);
    const capture = this.#files.get(input) ?? empty();
    if (!capture) return;
    capture.summary.file = info;
    draft.archive(capture.sessionId);
    this.#stop(capture, 'end_of_input');
  }

  command(command: Command, draft: Draft): void {
    for (const capture of this.#open()) {
      if (this.#endOf(capture, draft.now) <= draft.now) this.#stop(capture, 'timeout');
      else if (command.op === 'capture_stop' && command.sessionId === capture.sessionId)
        this.#stop(capture, 'requested');
    }
    if (command.op === 'capture_start') this.#openWindow(command.sessionId, command.durationMs, command.window, draft);
    if (command.op !== 'capture_fill') return;
    const archive = draft.archive(command.sessionId);
    archive.header = captureHeader(command.summary);
    archive.copies = archive.copies.concat(command.events);
  }

  save(draft: Draft): void {
    for (const capture of this.#changed) {
      draft.archive(capture.sessionId).header = captureHeader(capture.summary);
      draft.set(OPEN, capture.sessionId, capture.summary.stopReason ? undefined : capture);
    }
    this.#changed.clear();
  }

  uses({ input, source }: Lane): boolean {
    return this.#files.get(input)?.lane?.source === source;
  }

  deadline(now: number): number {
    return Math.min(...this.#open().map((capture) => this.#endOf(capture, now)));
  }

  #open(): OpenCapture[] {
    return [...this.#files.values(), ...this.#windows.values()];
  }

  #endOf({ lane, summary }: OpenCapture, now: number): number {
    if (!lane) return summary.expiresAt ?? now;
    return this.#lanes.silentSince(this.#lanes.get(lane.input, lane.source), now) + ABANDONED_AFTER_MS;
  }

  #keep(capture: OpenCapture): OpenCapture {
    if (capture.lane) this.#files.set(capture.lane.input, capture);
    else this.#windows.set(capture.sessionId, capture);
    return capture;
  }

  #openFile({ input, source }: Pick<Lane, 'input' | 'source'>, startedAt: number, draft: Draft): OpenCapture {
    const sessionId = sessionIdOf(createHash('sha256').update(`${input} ${draft.lastId} ${draft.now}`).digest());
    const summary = openSummary({ origin: 'file', source: source || undefined, startedAt, ...openedBy(draft) });
    return this.#keep({ sessionId, summary, lane: { input, source } });
  }

  #openWindow(sessionId: string, durationMs: number, window: CaptureWindow, draft: Draft): void {
    if (this.#windows.size >= MAX_LIVE_CAPTURES) {
      const message = `${MAX_LIVE_CAPTURES} captures are active, which is the limit. End one with network_capture_stop.`;
      throw new AfterlogError('limit_exceeded', message);
    }
    const times = { startedAt: draft.now, expiresAt: draft.now + durationMs };
    const summary = openSummary({ origin: 'live', ...times, window, ...openedBy(draft) });
    this.#changed.add(this.#keep({ sessionId, summary }));
  }

  #offer(capture: OpenCapture, event: RecordedEvent, packet: Packet | undefined, draft: Draft): void {
    const kept = offer(capture.summary, event, packet);
    this.#changed.add(capture);
    if (kept === event) draft.archive(capture.sessionId).eventIds.push(event.id);
    else if (kept) draft.archive(capture.sessionId).copies.push(kept);
    if (capture.summary.stopReason) this.#stop(capture, capture.summary.stopReason);
  }

  #stop(capture: OpenCapture, reason: StopReason): void {
    capture.summary.stopReason = reason;
    if (capture.lane) this.#files.delete(capture.lane.input);
    else this.#windows.delete(capture.sessionId);
    this.#changed.add(capture);
  }
}

export const captureStage: StageFactory = (saved, lanes) => new CaptureStage(saved, lanes);
