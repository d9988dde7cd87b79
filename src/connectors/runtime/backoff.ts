const FIRST_MS = 100;
/** Sources are nearly always on this machine, where a try costs nothing and each second of delay loses events. */
const LONGEST_MS = 5000;
const BRIEF_CONNECTION_MS = 5000;
const BRIEF_CONNECTIONS_FORGIVEN = 30;

/** The pauses between tries to reach a source. */
export class Backoff {
  #ceilingMs = FIRST_MS;
  #briefConnections = 0;

  /** A source that keeps accepting and dropping would otherwise fill the log with its outages. */
  connectionEnded(lastedMs: number): void {
    this.#briefConnections = lastedMs < BRIEF_CONNECTION_MS ? this.#briefConnections + 1 : 0;
    if (this.#briefConnections <= BRIEF_CONNECTIONS_FORGIVEN) this.#ceilingMs = FIRST_MS;
  }

  nextMs(): number {
    const ceilingMs = this.#ceilingMs;
    this.#ceilingMs = Math.min(2 * ceilingMs, LONGEST_MS);
    return (ceilingMs * (1 + Math.random())) / 2;
  }
}
