import { z } from 'zod';
import { LIMITS } from '../common/limits.js';
import { KINDS } from '../events/event.js';

export const MODULES = ['events', 'push', 'combat', 'packets', 'recorder'] as const;
export type Module = (typeof MODULES)[number];

export const DECISIONS = ['allow', 'ask', 'deny'] as const;
export type Decision = (typeof DECISIONS)[number];

const decision = z.enum(DECISIONS);
const ordinaryKind = z.enum(KINDS).exclude(['recorder']);
const channel = z.union([z.string().trim().toLowerCase(), z.int().nonnegative().transform(String)]);

export const moduleRule = z.union(
  [z.enum([...DECISIONS, 'off']), z.strictObject({ read: decision, change: decision }).partial()],
  {
    error: 'expected "allow", "ask", "deny", "off", or {"read": …, "change": …}',
  },
);

export const permissionSettings = z.strictObject({
  modules: z
    .partialRecord(z.enum(MODULES), moduleRule)
    .default({})
    .describe('"deny" on combat, packets or push also hides those events from agents. "off" only unlists the tools'),
  tools: z.record(z.string(), decision).default({}),
  // Gaps must reach every reader, so their kind, `recorder`, cannot be hidden.
  hiddenKinds: z.array(ordinaryKind).default([]),
  hiddenChannels: z.array(channel).default(['tell']).describe("Names in any spelling, or FFXIV's numbers"),
  // MCP clients time out after 60 s, so the refusal must reach them before that.
  approvalSeconds: z.number().positive().max(50).default(45),
});

export type PermissionSettings = z.output<typeof permissionSettings>;

/** Other characters do not survive an HTTP header, so such a token could never match. */
export const bearerToken = z
  .string()
  .regex(/^(?! )[ -~]*[!-~]$/, 'must be printable ASCII, with no space at either end');

export const producerSettings = z.strictObject({
  /** Also the source name of every event that it pushes. */
  name: z
    .string()
    .min(1)
    .max(LIMITS.nameLength / 2),
  token: bearerToken,
  kinds: z.array(z.enum(KINDS)).min(1),
  suspendOnViolation: z.boolean().default(false),
});

export type ProducerSettings = z.output<typeof producerSettings>;
