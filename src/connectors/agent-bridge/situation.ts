import { z } from 'zod';
import { parseInstant } from '../../common/time.js';
import { ENEMY_RANGE, type GameState, lenient, NO_ENTITY, type Unit } from '../polled/game-state.js';

const number = lenient(z.number());
const name = lenient(z.string());
const gameObject = z.object({ entityId: z.number(), name, kind: name, distance: number });
const target = lenient(z.object({ gameObject, currentHp: number, maxHp: number }).nullable());

const poolOf = (current?: number, max?: number) =>
  current === undefined || max === undefined ? undefined : { current, max };

function unitOf(seen: z.output<typeof target>): Unit | null | undefined {
  if (!seen) return seen;
  const { entityId, name, kind } = seen.gameObject;
  return { id: entityId, name, kind, hp: poolOf(seen.currentHp, seen.maxHp) };
}

const character = z
  .object({
    name,
    classJobId: number,
    level: number,
    x: number,
    y: number,
    z: number,
    currentHp: number,
    maxHp: number,
    currentMp: number,
    maxMp: number,
    currentGp: number,
    maxGp: number,
    statuses: lenient(z.array(z.object({ statusId: z.number() }))),
  })
  .transform(
    ({ x, y, z, classJobId, ...self }): GameState => ({
      character: self.name,
      job: classJobId === undefined ? undefined : { id: classJobId },
      level: self.level,
      hp: poolOf(self.currentHp, self.maxHp),
      mp: poolOf(self.currentMp, self.maxMp),
      gp: poolOf(self.currentGp, self.maxGp),
      position: x === undefined || y === undefined || z === undefined ? undefined : { x, y, z },
      statuses: self.statuses?.map(({ statusId }) => ({ id: statusId })),
    }),
  );

const isEnemy = ({ kind, entityId, distance = 0 }: z.output<typeof gameObject>) =>
  kind === 'BattleNpc' && entityId !== NO_ENTITY && distance <= ENEMY_RANGE;

/** On a loading screen only `client` and the conditions are there. `recentChat` repeats the chat feed, and is not read. */
export const situationSchema = z
  .object({
    capturedAtUtc: z.unknown().optional().transform(parseInstant),
    client: z.object({ loggedIn: z.boolean(), territoryType: number }),
    activeConditions: lenient(z.array(z.string())),
    character: lenient(character),
    target,
    focusTarget: target,
    party: lenient(z.array(gameObject)),
    nearbyObjects: lenient(z.array(gameObject)),
  })
  .transform(({ client, ...seen }): { timestamp?: number; state: GameState } => ({
    timestamp: seen.capturedAtUtc,
    state: {
      ...seen.character,
      loggedIn: client.loggedIn,
      territory: client.territoryType ? { id: client.territoryType } : undefined,
      conditions: seen.activeConditions,
      target: unitOf(seen.target),
      focusTarget: unitOf(seen.focusTarget),
      party: seen.party?.map(({ entityId, name }) => ({ id: entityId, name })),
      enemies: seen.nearbyObjects
        ?.filter(isEnemy)
        .map(({ entityId, name, distance }) => ({ id: entityId, name, distance })),
    },
  }));
