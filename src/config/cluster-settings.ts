import { z } from 'zod';
import { MiB } from '../common/limits.js';
import { natsAccess, natsUrl } from '../connectors/nats/settings.js';

const milliseconds = z.int().min(500).max(600_000);

export const clusterSettings = z.strictObject({
  // Required. The empty default lets it come from another layer (flag, variable or file) than the other keys.
  url: z.string().default('').pipe(natsUrl),
  stream: z
    .string()
    .regex(/^[\w-]{1,64}$/, 'must be 1 to 64 letters, digits, hyphens and underscores')
    .default('afterlog'),
  ...natsAccess,
  // These three are used by the node that creates the stream.
  replicas: z.int().min(1).max(5).optional(),
  maxAgeDays: z.number().min(0.01).default(7),
  maxBytes: z
    .int()
    .min(64 * MiB)
    .default(1024 * MiB),
  timeoutMs: milliseconds.default(5000),
  leaseMs: milliseconds.default(10_000),
  snapshotMs: z.int().min(500).default(3_600_000),
});

export type ClusterSettings = z.output<typeof clusterSettings>;
