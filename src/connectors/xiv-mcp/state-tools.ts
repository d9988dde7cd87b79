import { z } from 'zod';
import { ENEMY_RANGE, type GameState, lenient, NO_ENTITY } from '../polled/game-state.js';
import type { ToolCall } from './client.js';

const name = lenient(z.string());
const ref = z.object({ id: z.number(), name });
const pool = lenient(z.object({ current: z.number(), max: z.number() }));

/** Identified by `entityId`, since `contentId` and `gameObjectId` may not fit in a double. */
const unit = z
  .object({ entityId: z.number(), name, kind: name, hp: pool, distance: lenient(z.number()) })
  .transform(({ entityId, ...rest }) => ({ id: entityId, ...rest }));

/** Each schema leaves out what changes on every poll, such as clocks and timers. */
type StateTool = ToolCall<GameState>;

/** The only tool that answers while the player is logged out. */
export const GAME_STATUS: StateTool = {
  name: 'get_game_status',
  schema: z
    .object({
      loggedIn: z.boolean(),
      character: name,
      territory: lenient(ref.extend({ id: z.int().positive() })),
      conditions: lenient(z.array(z.string())),
      duty: lenient(z.object({ started: z.boolean() })),
    })
    .transform(({ duty, ...status }) => ({ ...status, dutyStarted: duty?.started })),
};

export const CHARACTER_TOOLS: StateTool[] = [
  {
    name: 'get_character',
    schema: z
      .object({
        name: z.string(),
        classJob: lenient(ref),
        level: lenient(z.number()),
        hp: pool,
        mp: pool,
        gp: pool,
        position: lenient(z.object({ x: z.number(), y: z.number(), z: z.number() })),
        statuses: lenient(z.array(ref)),
      })
      .transform(({ name, classJob, ...self }) => ({ ...self, character: name, job: classJob })),
  },
  {
    name: 'get_targets',
    schema: z.object({ target: unit.nullable().default(null), focusTarget: unit.nullable().default(null) }),
  },
  {
    name: 'get_party',
    schema: z
      .object({ members: z.array(unit) })
      .transform(({ members }) => ({ party: members.map(({ id, name }) => ({ id, name })) })),
  },
  {
    name: 'get_nearby_objects',
    args: { kinds: ['BattleNpc'], max_distance: ENEMY_RANGE, limit: 100 },
    schema: z
      .object({ objects: z.array(unit) })
      .transform(({ objects }) => ({ enemies: objects.filter(({ id }) => id !== NO_ENTITY) })),
  },
  {
    name: 'get_fates',
    schema: z.array(ref.extend({ progressPercent: z.number().catch(0) })).transform((fates) => ({
      // The plugin sorts by distance. Sort by id, so that the player's movement does not look like a change.
      fates: fates
        .map(({ progressPercent, ...fate }) => ({ ...fate, progress: progressPercent }))
        .sort((a, b) => a.id - b.id),
    })),
  },
];
