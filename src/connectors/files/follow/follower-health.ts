import type { ConnectorSession } from '../../connector.js';
import type { ListedFile, Listing } from './listing.js';
import type { LogDetector } from './log-detector.js';

interface Failure {
  message: string;
  /** Set for bad content, which is not read again until it changes. Any other failure recurs in each poll. */
  version?: string;
  poll: number;
}

/** Tells the session whether a followed path has anything to read, and of files that fail. */
export class FollowerHealth {
  readonly #session: ConnectorSession;
  readonly #detector: LogDetector;
  /** By file name. */
  readonly #failures = new Map<string, Failure>();
  #poll = 0;
  /** The state of the files when `#problem` was found, which takes reading them. */
  #state: string | undefined;
  #problem: string | undefined;

  constructor(session: ConnectorSession, detector: LogDetector) {
    this.#session = session;
    this.#detector = detector;
  }

  /** Call it at the start of each poll. `isReading` says whether any of the listed files is open. */
  report(listing: Listing, isReading: boolean): void {
    const { files, errors, isFolder } = listing;
    const versions = files.map(({ version }) => version);
    for (const [name, { version, poll }] of this.#failures) {
      if (version === undefined ? poll < this.#poll : !versions.includes(version)) this.#failures.delete(name);
    }
    this.#poll++;

    const messages = [...this.#failures.values()].map(({ message }) => message);
    const state = JSON.stringify([isFolder, isReading, versions, [...errors], messages]);
    if (this.#state !== state || files.length === 0) {
      this.#problem =
        (isReading ? undefined : this.#detector.whyNothingIsRead(listing)) ?? this.#newestFailure(listing);
    }
    this.#state = state;
    if (this.#problem) this.#session.down(this.#problem);
    else {
      this.#session.up();
      const warning = messages.at(-1);
      if (warning) this.#session.warn(warning);
      else this.#session.clearWarning();
    }
    for (const [name, reason] of errors) this.failed(name, reason);
  }

  /** A locked file fails on every poll, but is reported only once. */
  failed(name: string, reason: string, version?: string): void {
    const message = `${name}: ${reason}`;
    if (!this.#problem && this.#failures.get(name)?.message !== message) this.#session.warn(message);
    this.#failures.set(name, { message, version, poll: this.#poll });
  }

  /** A game writes to its newest log. If that fails, nothing is recorded, however well the older ones read. */
  #newestFailure(listing: Listing): string | undefined {
    if (this.#failures.size === 0) return undefined;
    const isLog = (file: ListedFile) => this.#failures.has(file.name) || this.#detector.isLog(file, listing);
    return this.#failures.get(listing.files.findLast(isLog)?.name ?? '')?.message;
  }
}
