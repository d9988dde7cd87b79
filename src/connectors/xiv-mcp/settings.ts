import { z } from 'zod';
import { secretSetting } from '../runtime/secrets.js';
import { identity, pollSetting, timeoutSetting, urlSetting } from '../settings.js';

export const xivMcpSettings = z.strictObject({
  ...identity('xiv-mcp'),
  // The plugin's listener is registered for this host name, and not for 127.0.0.1.
  url: urlSetting('http', 'http://localhost:37521/mcp'),
  token: secretSetting.optional(),
  caches: z.boolean().default(false),
  pollMs: pollSetting(1000),
  /** For sales, caches and the list of tools. */
  slowPollMs: pollSetting(30_000),
  /** An answer slower than this is assumed to have waited for the player's approval. */
  approvalMs: z.int().min(50).max(120_000).default(1500),
  timeoutMs: timeoutSetting,
});
export type XivMcpSettings = z.output<typeof xivMcpSettings>;
