import { z } from 'zod';
import { type ArchiveHeader, stateNamespace } from './commit/commit.js';
import type { Direction } from './packet.js';

export type StopReason =
  'timeout' | 'requested' | 'packet_limit' | 'byte_limit' | 'end_of_input' | 'end_of_window' | 'interrupted';

/** Which packets a capture takes, and how many. A capture imported from a file takes them all. */
export type CaptureWindow = {
  direction: Direction | 'both';
  opcodes: number[];
  sources?: string[];
  includeImported?: boolean;
  maxPackets: number;
  maxBytesPerPacket: number;
  byteBudget: number;
};

/** The summary of a capture's archive. Times are Unix ms. */
export type CaptureSummary = {
  origin: 'file' | 'live' | 'past';
  source?: string;
  /** By the recorder's clock. For a file, `startedAt` is the time of its first packet instead. */
  createdAt: number;
  startedAt: number;
  expiresAt?: number;
  /** Null while the capture is active. */
  stopReason: StopReason | null;
  window?: CaptureWindow;
  packets: number;
  capturedBytes: number;
  opaquePackets: number;
  filteredPackets: number;
  invalidPackets: number;
  /** The highest frame number among the packets, used in place of `file.frames` until the file ends. */
  lastFrame?: number;
  firstPacketAt?: number;
  lastPacketAt?: number;
  /** The hash of the opcode table that was current when the capture began. */
  opcodeTable?: string;
  /** Retention had already removed some packets of the time range that the capture was cut from. */
  historyLost?: true;
  file?: CaptureInfo;
};

export type OpcodeTableOrigin = { sha256: string; source: string; origin: 'file' | 'network'; loadedAt: number };

/** The key `current` describes the opcode table that new captures will use. */
export const OPCODE_ORIGINS = stateNamespace<OpcodeTableOrigin>('opcode-origin');

/** The prefix keeps a shell or a client from taking the id for a number. */
export const sessionIdOf = (bytes: Buffer) => `cap-${bytes.toString('hex', 0, 5)}`;

export function captureHeader(summary: CaptureSummary): ArchiveHeader {
  return { category: 'captures', startedAt: summary.startedAt, open: summary.stopReason === null, summary };
}

const count = z.number().optional();
const text = z.string().optional();

const hole = z.object({ from: z.string(), to: z.string(), stream: z.number(), offset: z.number(), bytes: z.number() });

/** What a decoder reports about a capture file after reading all of it. */
export const captureInfo = z.object({
  format: z.string(),
  packets: z.number(),
  /** The number of records in the file, their captured bytes, and their size before any snap length cut them. */
  frames: z.number(),
  frameBytes: z.number(),
  originalBytes: z.number(),
  /** The times of the first and last frame that have one, in file order. */
  firstFrameAt: count,
  lastFrameAt: count,
  untimedFrames: count,
  bundles: count,
  lobbyBundlesSkipped: count,
  /** Bytes of game streams that belong to no complete bundle. */
  unreadBytes: count,
  holeCount: count,
  missingBytes: count,
  /** The first few ranges of bytes that are missing from TCP streams. */
  holes: z.array(hole).optional(),
  /** Where and why reading ended early. */
  cut: text,
  captureId: text,
  writer: text,
  gameVersion: text,
  censored: z.boolean().optional(),
  notes: z.array(z.string()).optional(),
});

export type CaptureInfo = z.infer<typeof captureInfo>;
export type Hole = z.infer<typeof hole>;

export type Capture = CaptureSummary & { sessionId: string; pinned: boolean; deletedPackets?: number };
