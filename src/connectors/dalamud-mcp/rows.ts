// Converts the rows of the plugin's four ring buffers to events.
import { z } from 'zod';
import { kindOf } from '../../events/catalog.js';
import { asData, type Data, type EventInput } from '../../events/event.js';
import { chatChannel } from '../../events/games/ffxiv-chat.js';
import { GAME } from '../../formats/act/ffxiv.js';

const timestamp = z.number();
const text = z.string().catch('');

const collectorRow = z.object({ timestamp, type: z.string(), data: z.unknown().optional() });
const chatRow = z.looseObject({ timestamp, chatType: z.string(), sender: text, message: z.string() });
const logRow = z.looseObject({ timestamp, level: z.string(), source: text, message: z.string(), exception: text });
const pushRow = z.object({ timestamp, key: z.string(), data: z.unknown().optional() });

export const isCombatFlag = ({ type }: EventInput) => type === 'combat_start' || type === 'combat_end';

export function collectorEvent(row: Data): EventInput {
  const { data, ...event } = collectorRow.parse(row);
  const kind = kindOf(event.type) === 'combat' ? 'combat' : 'state';
  const fields = asData(data ?? {});
  return { ...event, kind, data: isCombatFlag(event) ? { ...fields, mark: 'flag', game: GAME } : fields };
}

export function chatEvent(row: Data): EventInput {
  const { id, timestamp, ...line } = chatRow.parse(row);
  const { type, ...channel } = chatChannel(line.chatType);
  return { type, timestamp, data: { ...line, ...channel } };
}

export function pluginLogEvent(row: Data): EventInput {
  const { timestamp, level, source, message, exception, truncated } = logRow.parse(row);
  const extras = { exception: exception || undefined, truncated: truncated === true || undefined };
  return { type: 'log', timestamp, data: { level: level.toLowerCase(), logger: source, message, ...extras } };
}

export function pushEvent(row: Data): EventInput {
  const { timestamp, key, data } = pushRow.parse(row);
  return { type: 'push', timestamp, subject: key, data: asData(data) };
}
