import { z } from 'zod';

/** FFXIV's id for no object, which many objects outside combat also share. */
export const NO_ENTITY = 0xe000_0000;

const pool = z.object({ current: z.number(), max: z.number() });
const named = z.object({ id: z.number(), name: z.string().optional() });
const unit = named.extend({ kind: z.string().optional(), hp: pool.optional(), distance: z.number().optional() });

/** The result of polling an FFXIV client. An absent field was not read this time, and keeps its previous value. */
export const gameStateSchema = z
  .object({
    loggedIn: z.boolean(),
    character: z.string(),
    territory: named,
    /** Dalamud's `ConditionFlag` names. */
    conditions: z.array(z.string()),
    dutyStarted: z.boolean(),
    job: named,
    level: z.number(),
    hp: pool,
    mp: pool,
    gp: pool,
    position: z.object({ x: z.number(), y: z.number(), z: z.number() }),
    statuses: z.array(named),
    target: unit.nullable(),
    focusTarget: unit.nullable(),
    party: z.array(named),
    enemies: z.array(unit),
    fates: z.array(named.extend({ progress: z.number() })),
  })
  .partial();

export type GameState = z.output<typeof gameStateSchema>;
export type Unit = z.output<typeof unit>;

/** In yalms, the game's unit of distance. This matches DalamudMCP's default. */
export const ENEMY_RANGE = 30;

/** Reads a null, missing or invalid field as undefined, so that one bad value does not reject a whole reply. */
export const lenient = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
