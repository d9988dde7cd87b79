import { z } from 'zod';
import { KiB, MiB } from '../common/limits.js';
import { connectorSettings } from '../connectors/connectors.js';
import { KINDS } from '../events/event.js';
import { DEFAULT_FIGHT_SETTINGS } from '../pipeline/commands.js';
import { clusterSettings } from './cluster-settings.js';
import { bearerToken, permissionSettings, producerSettings } from './permission-settings.js';

const days = z.number().positive();
const bytes = z.int().positive();
const count = z.int().positive();

/** An age that the user set holds for all fights, unless trash is given its own. */
const fightRetention = z
  .strictObject({
    maxAgeDays: days.optional().describe('Default: 365'),
    trashMaxAgeDays: days.optional().describe('Default: maxAgeDays if that is set, or else 7'),
    maxCount: count.default(20_000),
    maxBytes: bytes.default(1024 * MiB),
  })
  .transform(({ maxAgeDays, trashMaxAgeDays = maxAgeDays ?? 7, ...limits }) => ({
    maxAgeDays: maxAgeDays ?? 365,
    trashMaxAgeDays,
    ...limits,
  }));

const retention = z.strictObject({
  maxAgeDays: days.default(7),
  // Below this, SQLite's own tables leave no room for events.
  maxBytes: bytes.min(256 * KiB).default(1024 * MiB),
  maxCount: count.optional(),
  kinds: z
    .partialRecord(z.enum(KINDS), z.strictObject({ maxAgeDays: days, maxBytes: bytes, maxCount: count }).partial())
    .default({})
    .transform((kinds) => ({ ...kinds, chat: { maxAgeDays: 90, ...kinds.chat } })),
  encounters: fightRetention.prefault({}),
  captures: z
    .strictObject({ maxAgeDays: days.default(7), maxCount: count.optional(), maxBytes: bytes.default(2048 * MiB) })
    .prefault({}),
});

/** The `packets` section of afterlog.json. Paths are relative to that file's folder. */
const packetSettings = z.strictObject({
  region: z.string().min(1).optional(),
  opcodesFile: z.string().min(1).default('opcodes.json'),
  opcodesUrl: z
    .url({ protocol: /^https?$/ })
    .default('https://cdn.jsdelivr.net/gh/karashiiro/FFXIVOpcodes@latest/opcodes.min.json'),
  layoutsFolder: z.string().min(1).default('layouts'),
});

const seconds = (defaultMs: number) =>
  z
    .number()
    .min(1)
    .max(86_400)
    .default(defaultMs / 1000);

const combatSettings = z.strictObject({
  idleSeconds: seconds(DEFAULT_FIGHT_SETTINGS.idleMs),
  silenceSeconds: seconds(DEFAULT_FIGHT_SETTINGS.silenceMs),
});

function requireUniqueNames(all: { name: string }[], context: z.RefinementCtx): void {
  for (const [index, { name }] of all.entries()) {
    if (all.findIndex((other) => other.name === name) === index) continue;
    context.addIssue({ code: 'custom', path: [index, 'name'], message: `another is already named "${name}"` });
  }
}

const origin = z.url({ protocol: /^https?$/ }).transform((url) => new URL(url).origin);

/** The content of afterlog.json. */
export const settingsSchema = z.strictObject({
  $schema: z.string().optional(),
  host: z.string().min(1).default('127.0.0.1'),
  port: z.int().min(0).max(65_535).default(18_778),
  token: bearerToken.optional(),
  allowedOrigins: z.array(origin).default([]),
  allowMutatingTools: z.boolean().default(false),
  permissions: permissionSettings.prefault({}),
  producers: z.array(producerSettings).superRefine(requireUniqueNames).default([]),
  requestLog: z.boolean().default(false),
  durability: z.enum(['normal', 'full']).default('normal'),
  throttleMs: z.int().min(0).max(60_000).default(500),
  retention: retention.prefault({}),
  connectors: z.array(connectorSettings).superRefine(requireUniqueNames).default([]),
  importDirs: z.array(z.string().min(1)).optional(),
  combat: combatSettings.prefault({}),
  packets: packetSettings.prefault({}),
  nats: clusterSettings.optional(),
});

export type Settings = z.output<typeof settingsSchema>;
export type SettingsInput = z.input<typeof settingsSchema>;

export const CONNECTOR_TYPES = connectorSettings.options.map(({ shape }) => shape.type.value);
