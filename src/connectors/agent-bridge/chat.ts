import { z } from 'zod';
import { parseInstant } from '../../common/time.js';
import type { EventInput } from '../../events/event.js';
import { chatChannel } from '../../events/games/ffxiv-chat.js';
import { type Attempt, gapEvent } from '../connector.js';

export const CHAT_PAGE = 500;

export const chatReadSchema = z.object({
  nextCursor: z.number(),
  reset: z.boolean().catch(false),
  entries: z.array(z.unknown()),
});

const numbered = z.looseObject({ sequence: z.int().positive() });

const entrySchema = z.object({
  observedAtUtc: z.unknown().optional().transform(parseInstant),
  typeId: z.number().nullish(),
  typeName: z.string().nullish(),
  sender: z.string().nullish(),
  message: z.string(),
});

function toEvent(entry: unknown): EventInput {
  const { observedAtUtc, typeId, typeName, sender, message } = entrySchema.parse(entry);
  const { type, ...channel } = chatChannel(typeId ?? typeName ?? '');
  return { type, timestamp: observedAtUtc, data: { ...channel, sender: sender ?? '', message } };
}

/** Takes the new cursor from the last line received, because after a reset `nextCursor` skips lines not yet sent. */
export function readChat(read: z.output<typeof chatReadSchema>, cursor: number, attempt: Attempt) {
  const entries = read.entries.flatMap((entry) => attempt('A chat line', () => [numbered.parse(entry)]));
  const first = entries[0]?.sequence;
  // Detects a reload of an older plugin, which reports no `runtimeInstanceId`.
  const wasRenumbered = first === undefined ? read.nextCursor < cursor : read.reset && first <= cursor;
  const from = wasRenumbered ? 0 : cursor;
  const fresh = entries.filter(({ sequence }) => sequence > from);
  const unnumbered = read.entries.length - entries.length;
  const missed = first === undefined ? 0 : first - from - 1 - unnumbered;
  const last = fresh.at(-1)?.sequence ?? from;
  const gaps: EventInput[] = [];
  if (wasRenumbered) gaps.push(gapEvent({ reason: 'The plugin was reloaded.' }));
  if (missed > 0) gaps.push(gapEvent({ reason: "Chat lines left the plugin's buffer before they were read.", missed }));
  return {
    cursor: unnumbered > 0 && !read.reset ? Math.max(last, read.nextCursor) : last,
    gaps,
    events: fresh.flatMap((entry) => attempt('A chat line', () => [toEvent(entry)])),
  };
}
