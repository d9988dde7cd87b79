// DalamudMCP's way to tell a clear from a failure: the caller names the two system messages that the game prints.
import { z } from 'zod';
import type { FightSummary } from '../../combat/summary.js';
import { parseJson } from '../../common/json.js';
import { describeIssues } from '../../common/schemas.js';
import { isData, type RecordedEvent } from '../../events/event.js';
import { select } from '../../query/filter.js';
import { textAt } from '../../query/text-fields.js';
import type { Fights } from '../../recorder/fights/fights.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { traits } from '../arguments.js';

/** How long after a fight's end a message still counts as its own. */
const AFTER_FIGHT_MS = 5000;
/** A polled source delivers a message some time after the game printed it. */
const DELIVERY_MS = 2000;
/** Any other reason means that the recording stopped before the fight did. */
const NATURAL_ENDS = ['combat_exit', 'victory', 'wipe'];

const message = z.string().max(512).regex(/\S/, 'must not be blank');
const guardSchema = z
  .object({
    chatStreamId: z.string(),
    afterChatId: z.coerce.number().int().nonnegative(),
    expectedTerritoryId: z.coerce.number().int().positive(),
    clearText: message,
    failureText: message,
  })
  .refine(({ clearText, failureText }) => clearText !== failureText, 'clearText and failureText must differ');
export type OutcomeGuard = z.output<typeof guardSchema>;

export const NO_GUARD = 'no guard' as const;

export const outcomeGuard = z
  .string()
  .register(traits, { jsonText: true })
  .transform((text, context) => {
    // Earlier releases took any text here, so only what is meant as a guard can be refused.
    if (!text.includes('{')) return NO_GUARD;
    try {
      const given = parseJson(text);
      // Some clients fill an option that they do not use with empty values.
      if (isData(given) && !Object.values(given).some(Boolean)) return undefined;
      return guardSchema.parse(given);
    } catch (error) {
      const why = error instanceof z.ZodError ? describeIssues(error, 1) : 'not JSON';
      context.addIssue(`omit it, or give {${Object.keys(guardSchema.shape).join(', ')}} (${why})`);
      return z.NEVER;
    }
  });

/** `final` means that waiting longer would change nothing. */
export type Verdict =
  | { state: 'clear' | 'failed'; final: true; chatId: number; timestamp: number; message: string }
  | { state: 'unknown'; final: boolean; reason: string };

const unknown = (reason: string, final = true): Verdict => ({ state: 'unknown', reason, final });

/** When a verdict on a fight that ended at `endedAt` becomes final, even if no message has come. */
export const verdictDueAt = (endedAt: number) => endedAt + AFTER_FIGHT_MS + DELIVERY_MS;

/** A player cannot type such a line. An ACT log does not say whom a message concerns, so it has no `sourceKind`. */
function systemMessages(texts: string[], since: number, before: number) {
  const holds = (event: RecordedEvent) =>
    textAt(event, 'sender') === '' &&
    ['', 'LocalPlayer'].includes(textAt(event, 'sourceKind')) &&
    texts.includes(textAt(event, 'message'));
  return select(
    { types: ['chat'], since, before },
    { op: 'chatType', name: 'systemmessage' },
    { fields: ['sender', 'sourceKind', 'message'], holds },
  );
}

interface Evidence {
  log: EventLog;
  fight: FightSummary | undefined;
  encounters: Fights;
  signal?: AbortSignal;
}

/** The reasons are DalamudMCP's. */
export async function judge(guard: OutcomeGuard, { log, fight, encounters, signal }: Evidence): Promise<Verdict> {
  const { chatStreamId, afterChatId, expectedTerritoryId, clearText, failureText } = guard;
  if (chatStreamId !== log.streamId || afterChatId > log.lastId) return unknown('chat_stream_unavailable_or_changed');
  if (!fight) return unknown('encounter_not_retained_in_this_session', false);
  const { id, source, startedAt, endedAt, endReason = '' } = fight;
  if (fight.partialStart || Number(fight.territoryId) !== expectedTerritoryId)
    return unknown('partial_start_or_wrong_territory');
  if (endedAt === undefined) return unknown('combat_still_active', false);
  if (!NATURAL_ENDS.includes(endReason)) return unknown('encounter_did_not_end_by_combat_exit');

  const later = encounters
    .list()
    .map(({ summary }) => summary)
    .filter((other) => other.id !== id && other.source === source && other.startedAt >= startedAt);
  const until = later.reduce((time, other) => Math.min(time, other.startedAt - 1), endedAt + AFTER_FIGHT_MS);
  if (until < endedAt) return unknown('overlapping_encounters');
  const selection = systemMessages([clearText, failureText], startedAt, until);
  if (log.lost(selection, afterChatId)) return unknown('pre_run_chat_cursor_no_longer_retained');

  const isDue = Date.now() >= verdictDueAt(endedAt);
  const lines: RecordedEvent[] = [];
  await log.scan(selection, { afterId: afterChatId, signal }, (line) => lines.push(line) > 0);
  const [first] = lines;
  if (!first) return unknown('no_exact_local_system_message_observed', isDue);
  const message = textAt(first, 'message');
  if (lines.some((line) => textAt(line, 'message') !== message)) return unknown('conflicting_system_messages');
  const state = message === clearText ? 'clear' : 'failed';
  return { state, final: true, chatId: first.id, timestamp: first.timestamp, message };
}
