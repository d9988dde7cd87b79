import { z } from 'zod';

const count = z.number().optional();
const text = z.string().optional();

const hole = z.object({ from: z.string(), to: z.string(), stream: z.number(), offset: z.number(), bytes: z.number() });

/** What the reader of a capture file reports about it, once it has ended. */
export const captureInfo = z.object({
  format: z.string(),
  packets: z.number(),
  /** The file's own records, their bytes, and their size before any snap length. */
  frames: z.number(),
  frameBytes: z.number(),
  originalBytes: z.number(),
  /** Of the first and last frame with a time, in the file's order. */
  firstFrameAt: count,
  lastFrameAt: count,
  untimedFrames: count,
  bundles: count,
  lobbyBundlesSkipped: count,
  /** Bytes of game streams that are part of no whole bundle. */
  unreadBytes: count,
  holeCount: count,
  missingBytes: count,
  /** The first few gaps in TCP streams. */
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
