/** A single slow answer may be a stutter in the game, or a prompt at which the player chose "always allow". */
const SLOW_ANSWERS_ALLOWED = 1;

/**
 * Tracks which tools may be polled. A tool set to Ask prompts the player on every call, and a slow answer is the only
 * sign of that setting.
 */
export class Permissions {
  readonly #refused = new Set<string>();
  readonly #slowAnswers = new Map<string, number>();

  /** Keeps refusals but forgets slow answers, which the outage may have caused. */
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
