import type { EventInput } from '../../events/event.js';
import { partiesOf } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import type { ActLine } from './act-line.js';
import { type ActState, resolveName } from './act-state.js';
import { combatantAt } from './action-lines.js';
import { actorIdOf, hexId, isPlayer, stacksOf, statusDurationMs } from './ffxiv.js';

/** The number of players in a full alliance. */
const MAX_LISTED = 24;

export function decodeStatus(line: ActLine, state: ActState): EventInput[] {
  line.require(9);
  const target = combatantAt(line, state, 7);
  const gained = line.type === 26;
  const data = Object.assign(partiesOf(combatantAt(line, state, 5), target), {
    statusId: hexId(line.requiredHex(2)),
    statusName: resolveName(line.text(3), state),
    durationMs: gained ? statusDurationMs(line.decimal(4)) : undefined,
    ...stacksOf(line.hex(9)),
  });
  const isDebuff = gained && isPlayer(target.id) && !isPlayer(data.ownerId ?? data.sourceId);
  if (isDebuff && data.statusName) state.debuffNames.set(data.statusId, data.statusName);
  return [neutralEvent(gained ? 'status_gain' : 'status_loss', line.timestamp, target.id, data)];
}

function floatOfBits(bits: number): number {
  const view = new DataView(new ArrayBuffer(4));
  view.setUint32(0, bits);
  return view.getFloat32(0);
}

/**
 * Type 38 lists a player's statuses, without names. It normally repeats types 26 and 30, but in a log that starts in
 * mid-zone, each player's first list is the only record of statuses gained before the log began.
 */
export function earlierStatuses(line: ActLine, state: ActState, targetId: string): EventInput[] {
  const { zoneId, listedIds } = state;
  if (zoneId !== undefined || !isPlayer(targetId)) return [];
  if (listedIds.includes(targetId) || listedIds.length >= MAX_LISTED) return [];
  listedIds.push(targetId);
  const events: EventInput[] = [];
  for (let index = 18; index + 2 < line.fields.length; index += 3) {
    const packed = line.hex(index) ?? 0;
    if ((packed & 0xffff) === 0) continue;
    events.push(
      neutralEvent('status_gain', line.timestamp, targetId, {
        sourceId: actorIdOf(line.hex(index + 2) ?? 0),
        targetId,
        targetName: line.text(3),
        statusId: hexId(packed & 0xffff),
        durationMs: statusDurationMs(floatOfBits(line.hex(index + 1) ?? 0)),
        ...stacksOf(packed >>> 16),
      }),
    );
  }
  return events;
}
