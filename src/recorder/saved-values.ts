import { isDeepStrictEqual } from 'node:util';
import type { SavedState, StateNamespace } from '../events/commit/commit.js';
import type { Command } from '../pipeline/commands.js';
import type { Pipeline } from '../pipeline/pipeline.js';

/** Named values kept on disk. They are written through the journal, in order with the events. */
export class SavedValues<Value> {
  readonly #space: StateNamespace<Value>;
  readonly #state: SavedState;
  readonly #pipeline: Pipeline;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(space: StateNamespace<Value>, state: SavedState, pipeline: Pipeline) {
    this.#space = space;
    this.#state = state;
    this.#pipeline = pipeline;
  }

  get(name: string): Value | undefined {
    return this.#state.get(this.#space, name);
  }

  list(): [name: string, value: Value][] {
    return this.#state.list(this.#space);
  }

  /** `undefined` deletes. */
  async set(name: string, value: Value | undefined): Promise<void> {
    await this.#pipeline.command({ op: 'set', space: this.#space.name, key: name, value });
  }

  /** Runs after all earlier work given here has ended, so that a read and its write are not overtaken. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }
}

interface FollowedSetting<Value> {
  /** Holds the value that each node's configuration had when it was last applied. */
  configured: StateNamespace<Value>;
  initial: Value;
  commandFor(value: Value): Command;
}

/**
 * Carries a setting of the configuration into the journal when it has changed, and only then. So a restart undoes
 * neither a tool's later change nor another node's.
 */
export function followSetting<Value>(state: SavedState, pipeline: Pipeline, setting: FollowedSetting<Value>) {
  const { configured, initial, commandFor } = setting;
  const key = pipeline.node ?? '';
  return async (value: Value): Promise<void> => {
    if (isDeepStrictEqual(value, state.get(configured, key) ?? initial)) return;
    await Promise.all([
      pipeline.command(commandFor(value)),
      pipeline.command({ op: 'set', space: configured.name, key, value }),
    ]);
  };
}
