import { z } from 'zod';
import { secretSetting } from '../runtime/secrets.js';
import { identity, timeoutSetting, urlSetting } from '../settings.js';

export const foundrySettings = z.strictObject({
  ...identity('foundry'),
  url: urlSetting('http', 'http://127.0.0.1:30000'),
  user: z.string().min(1).default('Afterlog'),
  password: secretSetting.default(''),
  /** Also record whispers, blind rolls, GM-only text, hidden combatants and monsters' HP totals. */
  includePrivate: z.boolean().default(false),
  /** The path to an actor's HP: a number, or an object with `value` and optionally `temp` and `max`. */
  hpPath: z.string().min(1).default('system.attributes.hp'),
  timeoutMs: timeoutSetting,
});
export type FoundrySettings = z.output<typeof foundrySettings>;
