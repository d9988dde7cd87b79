/** The plugin gives its errors no codes, so these words of its are all there is to go by. */
const REFUSAL = /is set to Deny|is turned off|declined/i;
const NO_CHARACTER = /No character/i;

/** One slow answer may be a hitch of the game, or a window in which the player chose "always allow". */
const SLOW_ANSWERS_ALLOWED = 1;

type Failure = 'refused' | 'absent' | 'other';

export function failureOf(text: string): Failure {
  if (REFUSAL.test(text)) return 'refused';
  return NO_CHARACTER.test(text) ? 'absent' : 'other';
}

/** Which tools may be polled. A tool set to Ask opens a window in the game at each call, and only its delay shows that. */
export class Permissions {
  readonly #refused = new Set<string>();
  readonly #slowAnswers = new Map<string, number>();

  /** A refusal stands, but slowness may have been the game's. */
  reconnected(): void {
    this.#slowAnswers.clear();
  }

  allows(tool: string): boolean {
    return !this.#refused.has(tool) && (this.#slowAnswers.get(tool) ?? 0) <= SLOW_ANSWERS_ALLOWED;
  }

  refuse(tool: string): void {
    this.#refused.add(tool);
  }

  answered(tool: string, wasSlow: boolean): void {
    this.#slowAnswers.set(tool, wasSlow ? (this.#slowAnswers.get(tool) ?? 0) + 1 : 0);
  }
}
