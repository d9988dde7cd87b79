import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { AfterlogError } from '../common/errors.js';
import { type ConfigurationOptions, dataDirectoryOf } from '../config/configuration.js';

/** Where a command's data and settings are. */
export function configOptionsOf(command: Command): ConfigurationOptions {
  const { data, config } = command.optsWithGlobals<{ data?: string; config?: string }>();
  return { data, config, env: process.env };
}

/** For a command whose success on a mistyped, and so empty, directory would mislead. */
export function existingConfigOptionsOf(command: Command): ConfigurationOptions {
  const place = configOptionsOf(command);
  const dataDirectory = dataDirectoryOf(place);
  if (existsSync(dataDirectory)) return place;
  throw new AfterlogError('not_found', `Nothing is recorded in ${dataDirectory}, which does not exist: check --data.`);
}
