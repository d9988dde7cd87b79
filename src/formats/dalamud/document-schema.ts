// Exports write null where archives leave a key out.
import { z } from 'zod';
import { maybe } from '../../common/schemas.js';

const whole = z.number().nonnegative().refine(Number.isInteger, 'expected a whole number');
/** Object ids have 64 bits, so the largest are parsed as text. */
const id = z.union(
  [
    whole,
    z
      .string()
      .regex(/^\d{16,20}$/)
      .transform(BigInt),
  ],
  'expected a whole number',
);
const byte = z.int().min(0).max(0xff);
const instant = z.int().positive().max(8.64e15);

export const documentSchema = z.object({
  formatVersion: maybe(z.literal(1, 'only version 1 is known')),
  scope: maybe(z.string()),
  pluginVersion: maybe(z.string()),
  buildMvid: maybe(z.string()),
  packetLoss: maybe(z.object({ droppedPackets: maybe(z.number()), invalidPackets: maybe(z.number()) })),
  encounter: z.object({
    id: z.string().min(1).max(256),
    startedAt: instant,
    endedAt: maybe(instant),
    endReason: maybe(z.string()),
    territoryId: maybe(z.number()),
    jobId: maybe(z.number()),
    partialStart: maybe(z.boolean()),
    droppedEvents: maybe(z.number()),
  }),
  events: z.array(z.unknown()),
});

export const rowSchema = z.looseObject({
  type: z.string(),
  id: z.int().positive(),
  timestamp: instant,
  prePull: maybe(z.boolean()),
});

const effectSchema = z.object({
  effectType: byte,
  param0: byte,
  param1: byte,
  param2: byte,
  param3: byte,
  param4: byte,
  value: z.int().min(0).max(0xffff),
});

export const actionSchema = z.object({
  sourceId: id,
  ownerId: maybe(id),
  actionId: id,
  actionName: maybe(z.string()),
  actionType: maybe(z.number()),
  globalSequence: maybe(whole),
  sourceSequence: maybe(whole),
  animationLock: maybe(z.number()),
  targets: z.array(z.object({ targetId: id, effects: z.array(effectSchema) })),
});

export const snapshotSchema = z.object({
  sourceId: id,
  ownerId: maybe(id),
  hp: maybe(z.number()),
  dead: maybe(z.boolean()),
  jobId: maybe(z.number()),
});

export const castSchema = z.object({
  sourceId: id,
  actionId: id,
  targetId: maybe(id),
  totalCastTime: maybe(z.number()),
});

export const statusSchema = z.object({
  targetId: id,
  statusId: id,
  sourceId: maybe(id),
  param: maybe(z.number()),
  remainingTime: maybe(z.number()),
});

export type Row = z.output<typeof rowSchema>;
export type RowEffect = z.output<typeof effectSchema>;
