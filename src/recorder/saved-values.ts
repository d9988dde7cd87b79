import { isDeepStrictEqual } from 'node:util';
import { SerialQueue } from '../common/async.js';
import type { SavedState, StateNamespace } from '../events/commit/commit.js';
import type { Command } from '../pipeline/commands.js';
import type { Pipeline } from '../pipeline/pipeline.js';

/** Named values kept on disk. They are written through the journal, in order with the events. */
export class SavedValues<Value> {
  readonly #space: StateNamespace<Value>;
  readonly #state: SavedState;
  readonly #pipeline: Pipeline;
  readonly #queue = new SerialQueue();

  constructor(space: StateNamespace<Value>, state: SavedState, pipeline: Pipeline) {
    this.#space = space;
    this.#state = state;
    this.#pipeline = pipeline;
  }

  get(name: string): Value | undefined {
    return this.#state.get(this.#space, name);
  }

  list(): [name: string, value: Value][] {
    return this.#state.list(this.#space).map(([name, value]) => [name, value]);
  }

  /** `undefined` deletes. */
  async set(name: string, value: Value | undefined): Promise<void> {
    await this.#pipeline.command({ op: 'set', space: this.#space.name, key: name, value });
  }

  /** Runs tasks one at a time, so that no other task writes between one's read and its write. */
  inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    return this.#queue.run(task);
  }
}

interface FollowedSetting<Value> {
  /** Stores, for each node, the configured value that was last applied. */
  configured: StateNamespace<Value>;
  initial: Value;
  commandFor(value: Value): Command;
}

/**
 * Writes a configured setting to the journal only when it has changed. That way a restart does not undo a later
 * change made by a tool or by another node.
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
