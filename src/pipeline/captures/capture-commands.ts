import type { CaptureSummary, CaptureWindow } from '../../events/capture.js';
import type { RecordedEvent } from '../../events/event.js';

export type CaptureCommand =
  | { op: 'capture_start'; sessionId: string; durationMs: number; window: CaptureWindow }
  | { op: 'capture_stop'; sessionId: string }
  /** Adds stored events to a capture of the past. */
  | { op: 'capture_fill'; sessionId: string; summary: CaptureSummary; events: RecordedEvent[] };
