import { z } from 'zod';
import { LIMITS } from '../common/limits.js';
import { KINDS } from '../events/event.js';

export const MODULES = ['events', 'push', 'combat', 'packets', 'recorder'] as const;
export type Module = (typeof MODULES)[number];

export const DECISIONS = ['allow', 'ask', 'deny'] as const;
export type Decision = (typeof DECISIONS)[number];

const decision = z.enum(DECISIONS);
const ordinaryKind = z.enum(KINDS).exclude(['recorder']);

export const moduleRule = z.union(
  [z.enum([...DECISIONS, 'off']), z.strictObject({ read: decision, change: decision }).partial()],
  {
    error: 'expected "allow", "ask", "deny", "off", or {"read": …, "change": …}',
  },
);

export const permissionSettings = z.strictObject({
  modules: z.partialRecord(z.enum(MODULES), moduleRule).default({}),
  tools: z.record(z.string(), decision).default({}),
  // A gap is reported to every reader, so the recorder's own kind cannot be hidden.
  hiddenKinds: z.array(ordinaryKind).default([]),
  hiddenChannels: z.array(z.string().trim().toLowerCase()).default(['tell']),
  // MCP clients give up after 60 s, and must get their refusal first.
  approvalSeconds: z.number().positive().max(50).default(45),
});

/** Any other would not survive an HTTP header, and so never match. */
export const bearerToken = z
  .string()
  .regex(/^(?! )[ -~]*[!-~]$/, 'must be printable ASCII, with no space at either end');

export const producerSettings = z.strictObject({
  /** The source of all that it pushes. */
  name: z
    .string()
    .min(1)
    .max(LIMITS.nameLength / 2),
  token: bearerToken,
  kinds: z.array(z.enum(KINDS)).min(1),
  suspendOnViolation: z.boolean().default(false),
});

export type ProducerSettings = z.output<typeof producerSettings>;
