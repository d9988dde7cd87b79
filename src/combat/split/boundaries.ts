// Which events begin a fight, and which show that the open one is over.
import type { RecordedEvent } from '../../events/event.js';
import { dataOf, numeric, sourceOf, targetOf, text } from '../fields.js';
import { type FightState, type SplitSettings, timeoutMs } from './fight-state.js';
import { boundingMarkOf, givenIdOf, markOf } from './marks.js';
import { isSameZone, type Scene } from './scene.js';

/** A mark or a zone that arrives this soon after a fight's first hit describes that fight. */
const LATE_MARK_MS = 5000;

/** Whether an event is a hit or miss between our side and another. An attacker of unknown side counts. */
export function isHostileHit(event: RecordedEvent, scene: Scene): boolean {
  if (event.type !== 'damage' && event.type !== 'miss') return false;
  const data = dataOf(event);
  const [sourceId, targetId] = [sourceOf(data), targetOf(data)];
  if (sourceId === targetId) return false;
  const sourceIsOurs = scene.isOurs(sourceId, text(data.ownerId));
  return sourceIsOurs === undefined || sourceIsOurs !== scene.isOurs(targetId);
}

export function opensFight(event: RecordedEvent, scene: Scene): boolean {
  const data = dataOf(event);
  if (event.type === 'combat_start') return markOf(data) !== 'duty';
  if (!isHostileHit(event, scene) || scene.isJustAfterMatch(event.timestamp)) return false;
  // Periodic damage continues after a fight, and damage with no attacker (a fall) is not a fight.
  return data.periodic !== true && sourceOf(data) !== undefined && targetOf(data) !== undefined;
}

/** Why the fight must close before this event, if it must. */
export function causeToClose(
  fight: FightState,
  event: RecordedEvent,
  scene: Scene,
  settings: SplitSettings,
): string | undefined {
  if (event.timestamp >= fight.activeAt + timeoutMs(fight, settings)) return 'timeout';
  if (event.type === 'combat_start' && startsAnother(fight, event)) return 'superseded';
  if (event.type === 'map_change' && fight.mark !== 'tracker' && leavesZone(fight, event, scene))
    return 'territory_changed';
  // A marked fight ends only by its marks, even if the clock changes in the middle of it.
  if (fight.mark) return undefined;
  const logsAreOutOfOrder = event.timestamp < fight.startedAt - settings.idleMs;
  return (logsAreOutOfOrder || hitsRespawnedBoss(fight, event)) && opensFight(event, scene) ? 'timeout' : undefined;
}

function startsAnother(fight: FightState, start: RecordedEvent): boolean {
  const data = dataOf(start);
  const mark = boundingMarkOf(data);
  if (fight.end) return markOf(data) !== 'duty';
  if (!mark) return false;
  const givenId = givenIdOf(data);
  if (givenId !== undefined) return givenId !== fight.givenId;
  if (!fight.mark) return start.timestamp - fight.startedAt > LATE_MARK_MS;
  // A combat tracker is announced again after a reconnect.
  if (fight.mark === 'tracker') return mark === 'tracker' && text(data.name) !== fight.name;
  // A Mythic+ key contains its boss fights, and is announced again on re-entry. A new run first ends the old one.
  return !(fight.mark === 'key' && (mark === 'encounter' || (mark === 'key' && text(data.name) === fight.name)));
}

/** Whether the player who left a key is back in its dungeon, and the key goes on. */
export function returnsToKey(fight: FightState, event: RecordedEvent, scene: Scene): boolean {
  const data = dataOf(event);
  if (event.type === 'combat_start' && data.mark === 'key') return text(data.name) === fight.name;
  if (numeric(scene.zone?.to) !== fight.territoryId) return false;
  return opensFight(event, scene) || (event.type === 'combat_end' && data.mark === 'key' && data.outcome === 'kill');
}

function leavesZone(fight: FightState, change: RecordedEvent, scene: Scene): boolean {
  const zone = scene.zone ?? (fight.territoryId === undefined ? undefined : { to: fight.territoryId });
  return zone ? !isSameZone(zone, dataOf(change)) : change.timestamp - fight.startedAt > LATE_MARK_MS;
}

/**
 * Some duties report no wipe. Once the combat flag is down, a new actor with the boss's name and full HP means the next
 * pull.
 */
function hitsRespawnedBoss({ flag, boss, end }: FightState, event: RecordedEvent): boolean {
  if (flag !== 'down' || end || !boss?.maxHp) return false;
  const data = dataOf(event);
  return targetOf(data) !== boss.id && text(data.targetName) === boss.name && numeric(data.hpBefore) === boss.maxHp;
}
