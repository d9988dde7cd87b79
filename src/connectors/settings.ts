// The settings that several connectors have.
import { z } from 'zod';
import { LIMITS } from '../common/limits.js';

/** The `type` and `name` settings. The name defaults to the type. */
export const identity = <Type extends string>(type: Type) => ({
  type: z.literal(type),
  name: z.string().min(1).max(LIMITS.nameLength).default(type),
});

/** How long a source may leave a request unanswered before it counts as dead. */
export const timeoutSetting = z.int().min(50).max(600_000).default(10_000);
export const pollSetting = (defaultMs: number) => z.int().min(10).max(600_000).default(defaultMs);

/** URLs appear in messages, so any part that could hold a secret is refused. */
export function urlSetting(scheme: 'http' | 'ws', defaultUrl: string) {
  const isBare = (url: URL | null) => !(url?.username || url?.password || url?.search || url?.hash);
  return z
    .url({ protocol: new RegExp(`^${scheme}s?$`), error: `must be an address such as ${defaultUrl}` })
    .refine((url) => isBare(URL.parse(url)), 'must hold no password, query or fragment; a secret has its own setting')
    .default(defaultUrl);
}
