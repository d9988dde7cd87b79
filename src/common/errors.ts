/** Every error code, with the HTTP status that carries it. Codes are stable; messages are not. */
const STATUS = {
  invalid_argument: 400,
  invalid_body: 400,
  invalid_event: 400,
  invalid_config: 400,
  invalid_cursor: 400,
  malformed_input: 400,
  unknown_format: 400,
  unauthorized: 401,
  forbidden: 403,
  suspended: 403,
  not_found: 404,
  unknown_tool: 404,
  stream_changed: 409,
  sequence_gap: 409,
  conflict: 409,
  limit_exceeded: 413,
  unsupported_media_type: 415,
  too_many_waits: 429,
  cancelled: 499,
  internal: 500,
  corrupt_data: 500,
  newer_store: 500,
  upstream_failed: 502,
  busy: 503,
  unavailable: 503,
  locked: 503,
  storage_failed: 503,
  does_not_fit: 507,
} as const;

export type ErrorCode = keyof typeof STATUS;

const RETRYABLE = new Set<ErrorCode>(['sequence_gap', 'too_many_waits', 'busy', 'unavailable', 'storage_failed']);

export interface ErrorBody {
  code: ErrorCode;
  message: string;
  retryable?: true;
}

export const HOW_TO_RESCUE =
  'With no recorder running, afterlog rescue FOLDER makes a working store of all that is intact.';

/** Whether SQLite has met a damaged page. */
export const isDatabaseDamage = (error: unknown) => /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error) ?? '');

/** A failure that the user can act on: the message names the cause and the remedy. */
export class AfterlogError extends Error {
  override readonly name = 'AfterlogError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  static from(error: unknown): AfterlogError {
    if (error instanceof AfterlogError) return error;
    if (!isDatabaseDamage(error)) return new AfterlogError('internal', messageOf(error), { cause: error });
    const message = `The database is damaged (${messageOf(error)}). ${HOW_TO_RESCUE}`;
    return new AfterlogError('corrupt_data', message, { cause: error });
  }

  get status(): number {
    return STATUS[this.code];
  }

  get retryable(): boolean {
    return RETRYABLE.has(this.code);
  }

  toJSON(): ErrorBody {
    return { code: this.code, message: this.message, ...(this.retryable && { retryable: true }) };
  }
}

export function isErrorCode(code: unknown): code is ErrorCode {
  return typeof code === 'string' && Object.hasOwn(STATUS, code);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of our own errors, Node's (`ENOENT`) and SQLite's (`SQLITE_BUSY`). */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** Quotes a user's value in a message, short and on one line. */
export function quote(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'an object';
  const text = typeof value === 'string' ? JSON.stringify(value.slice(0, 80)) : String(value);
  return text.length > 80 ? `${text.slice(0, 79)}…` : text;
}

const NAMES_QUOTED = 12;

/** Quotes the first few names and counts the rest, for a message that lists the valid choices. */
export function quoteSome(names: string[]): string {
  const more = names.length - NAMES_QUOTED;
  return names.slice(0, NAMES_QUOTED).map(quote).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
