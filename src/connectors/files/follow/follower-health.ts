import type { ConnectorSession } from '../../connector.js';
import type { Listing } from './listing.js';
import type { LogDetector } from './log-detector.js';

/** Tells the session whether a followed path has anything to read, and of files that fail. */
export class FollowerHealth {
  readonly #session: ConnectorSession;
  readonly #detector: LogDetector;
  /** The warnings of this poll and the previous one. A locked file fails on every poll, but is reported only once. */
  #warnings = new Set<string>();
  #earlierWarnings = new Set<string>();
  /** The state of the files when `#problem` was found, which takes reading them. */
  #versions: string | undefined;
  #problem: string | undefined;

  constructor(session: ConnectorSession, detector: LogDetector) {
    this.#session = session;
    this.#detector = detector;
  }

  get isDown(): boolean {
    return Boolean(this.#problem);
  }

  /** Call it at the start of each poll. `isReading` says whether any of the listed files is open. */
  report(listing: Listing, isReading: boolean): void {
    const { files, errors, isFolder } = listing;
    const versions = JSON.stringify([isFolder, files.map(({ version }) => version), [...errors]]);
    if (isReading) this.#problem = undefined;
    else if (this.#versions !== versions || files.length === 0)
      this.#problem = this.#detector.whyNothingIsRead(listing);
    this.#versions = versions;
    if (this.#problem) this.#session.down(this.#problem);
    else this.#session.up();

    [this.#earlierWarnings, this.#warnings] = [this.#warnings, new Set()];
    for (const [name, reason] of errors) this.warnOnce(`${name}: ${reason}`);
  }

  warnOnce(message: string): void {
    if (!this.#earlierWarnings.has(message)) this.#session.warn(message);
    this.#warnings.add(message);
  }
}
