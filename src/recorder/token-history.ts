import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../common/errors.js';
import type { Dependencies } from './dependencies.js';

/** A file rather than saved state: tokens belong to one node, and a cluster shares all state. */
export const MARKER_FILE = 'had-tokens';
const MARKER_TEXT = 'This directory has had tokens, so Afterlog refuses any token that it does not know.\n';

/** Whether this directory has ever had a token. From then on, an unknown token may be a revoked one. */
export class TokenHistory {
  #hadTokens: boolean;

  /** `hasTraces` looks for signs of tokens from release 0.1.0, which wrote no marker. */
  constructor({ configuration, warn }: Dependencies, hasTraces: () => boolean) {
    const { dataDirectory } = configuration;
    this.#hadTokens = existsSync(join(dataDirectory, MARKER_FILE));
    if (this.#hadTokens || configuration.problem) return;
    const hadEarlier = hasTraces();
    configuration.changes.subscribe(({ token, producers }) => {
      if (this.#hadTokens || !(hadEarlier || token !== undefined || producers.length > 0)) return;
      this.#hadTokens = true;
      try {
        this.saveIn(dataDirectory);
      } catch (error) {
        warn(`Cannot note that ${dataDirectory} has had tokens: ${messageOf(error)}.`);
      }
    });
  }

  get hadTokens(): boolean {
    return this.#hadTokens;
  }

  /** Marks a directory, such as a backup, if this one has had tokens. */
  saveIn(directory: string): void {
    if (this.#hadTokens) writeFileSync(join(directory, MARKER_FILE), MARKER_TEXT, { mode: 0o600, flush: true });
  }
}
