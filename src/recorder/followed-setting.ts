import { isDeepStrictEqual } from 'node:util';
import type { SavedState, Space } from '../events/commit.js';
import type { Command } from '../pipeline/commands.js';
import type { Pipeline } from '../pipeline/pipeline.js';

interface FollowedSetting<Value> {
  /** Holds the value that each node's configuration had when it was last applied. */
  configured: Space<Value>;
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
