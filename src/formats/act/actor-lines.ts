import type { EventInput } from '../../events/event.js';
import { neutralEvent } from '../neutral-event.js';
import type { ActLine } from './act-line.js';
import { type ActState, resolveName } from './act-state.js';
import { describeActor, isPlayer } from './ffxiv.js';
import { lineLogEvent } from './other-lines.js';
import { earlierStatuses } from './status-lines.js';

const LENGTH_2019 = 17;

type Actor = { actorId: string; name?: string };

/** Wraps a decoder of lines that start with an actor's id and name. Scenery has no id and becomes a log event. */
function actorLineDecoder(lastIndex: number, decode: (line: ActLine, actor: Actor, state: ActState) => EventInput[]) {
  return (line: ActLine, state: ActState): EventInput[] => {
    line.require(lastIndex);
    const actorId = line.actorId(2);
    return actorId ? decode(line, { actorId, name: resolveName(line.text(3), state) }, state) : [lineLogEvent(line)];
  };
}

export const decodeLocalPlayer = actorLineDecoder(3, (line, actor) => [
  neutralEvent('actor', line.timestamp, actor.actorId, { ...actor, role: 'player', local: true }),
]);

export const decodeActorAdded = actorLineDecoder(12, (line, { actorId, name }, state) => {
  const old = line.length <= LENGTH_2019;
  const owner = line.actorId(old ? 8 : 6);
  const world = isPlayer(actorId) ? line.text(old ? 10 : 8) : undefined;
  const actor = describeActor(actorId, owner, line.hex(4));
  if (owner) state.owners.set(actorId, actor.ownerId ?? '');
  else state.owners.delete(actorId);
  if (name && world) state.worlds.set(name, world);
  return [
    neutralEvent('actor', line.timestamp, actorId, {
      ...actor,
      name,
      level: line.hex(5),
      hp: old ? undefined : line.decimal(11),
      maxHp: old ? line.hex(6) : line.decimal(12),
      world,
      npcId: line.decimal(old ? 12 : 10) || undefined,
      x: line.coordinate(old ? 13 : 17),
      y: line.coordinate(old ? 14 : 18),
    }),
  ];
});

export const decodeActorRemoved = actorLineDecoder(3, (line, actor) => [
  neutralEvent('actor_removed', line.timestamp, actor.actorId, actor),
]);

export const decodeTargetable = actorLineDecoder(6, (line, actor) => [
  neutralEvent('targetable', line.timestamp, actor.actorId, { ...actor, targetable: line.requiredHex(6) !== 0 }),
]);

export const decodeHp = actorLineDecoder(6, (line, { actorId, name }, state) => {
  const index = line.type === 39 ? 4 : 5;
  const hp = line.decimal(index);
  if (hp === undefined) return [lineLogEvent(line)];
  const event = neutralEvent('hp', line.timestamp, actorId, {
    actorId,
    name,
    hp,
    maxHp: line.decimal(index + 1),
    shieldPercent: line.type === 39 ? undefined : line.decimal(9),
    sequence: line.type === 37 ? line.id(4) : undefined,
    x: line.coordinate(index + 6),
    y: line.coordinate(index + 7),
  });
  return line.type === 38 ? [event, ...earlierStatuses(line, state, actorId)] : [event];
});

export function decodeParty(line: ActLine): EventInput[] {
  const size = line.decimal(2) ?? line.fail(2, 'should be the size of the party');
  const memberIds = line.fields.slice(3, 3 + size).flatMap((_, slot) => line.actorId(3 + slot) ?? []);
  return [neutralEvent('party_change', line.timestamp, undefined, { memberIds })];
}
