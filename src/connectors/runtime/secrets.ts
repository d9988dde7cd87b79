import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { isData } from '../../events/event.js';

/** The secret itself, or the environment variable that holds it. */
export const secretSetting = z.union([z.string(), z.strictObject({ env: z.string().min(1) })]);
export type Secret = z.output<typeof secretSetting>;

const REDACTED = '[secret]';
/** A shorter secret can occur in ordinary text by chance. Redacting it would damage the text and reveal the secret. */
const MIN_REDACTED_LENGTH = 6;

function textOf(secret: Secret, env: NodeJS.ProcessEnv): string {
  if (typeof secret === 'string') return secret;
  const text = env[secret.env]?.trim();
  if (text !== undefined) return text;
  throw new AfterlogError('invalid_config', `The variable ${secret.env} is not set. Set it where the recorder runs.`);
}

/** Remembers the secrets that a connector has used, and redacts them in case the source echoes one back. */
export class Secrets {
  readonly #known = new Set<string>();

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  readonly reveal = (secret: Secret): string => {
    const text = textOf(secret, this.env);
    if (text.length >= MIN_REDACTED_LENGTH) this.#known.add(text).add(encodeURIComponent(text.toWellFormed()));
    return text;
  };

  redact(text: string): string {
    let redacted = text;
    for (const secret of this.#known) redacted = redacted.replaceAll(secret, REDACTED);
    return redacted;
  }

  redactEvents(events: readonly unknown[]): readonly unknown[] {
    return this.#known.size === 0 ? events : events.map((event) => this.#redactValue(event, 0));
  }

  #redactValue(value: unknown, depth: number): unknown {
    if (typeof value === 'string') return this.redact(value);
    // No need to go deeper: validation rejects such an event.
    if (depth > LIMITS.eventDepth) return value;
    if (Array.isArray(value)) return value.map((item) => this.#redactValue(item, depth + 1));
    if (!isData(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [this.redact(key), this.#redactValue(inner, depth + 1)]),
    );
  }
}
