const INITIAL_DELAY_MS = 100;
/** Kept short: sources are nearly always local, so a retry is cheap, while each second of delay loses events. */
const MAX_DELAY_MS = 5000;
const BRIEF_CONNECTION_MS = 5000;
const MAX_BRIEF_CONNECTIONS = 30;

/** Exponential backoff with jitter between attempts to connect to a source. */
export class Backoff {
  #ceilingMs = INITIAL_DELAY_MS;
  #briefConnections = 0;

  /**
   * Resets the delay, unless many connections in a row were brief. Without that exception, a source that keeps
   * accepting and dropping connections would fill the log with outages.
   */
  connectionEnded(lastedMs: number): void {
    this.#briefConnections = lastedMs < BRIEF_CONNECTION_MS ? this.#briefConnections + 1 : 0;
    if (this.#briefConnections <= MAX_BRIEF_CONNECTIONS) this.#ceilingMs = INITIAL_DELAY_MS;
  }

  nextMs(): number {
    const ceilingMs = this.#ceilingMs;
    this.#ceilingMs = Math.min(2 * ceilingMs, MAX_DELAY_MS);
    return (ceilingMs * (1 + Math.random())) / 2;
  }
}
