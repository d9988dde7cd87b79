import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { AfterlogError } from '../events/errors.js';
import { type ConfigurationOptions, dataDirectoryOf } from '../recorder/configuration.js';

/** Where a command's data and settings are. */
export function placeOf(command: Command): ConfigurationOptions {
  const { data, config } = command.optsWithGlobals<{ data?: string; config?: string }>();
  return { data, config, env: process.env };
}

/** For a command whose success on a mistyped, and so empty, directory would mislead. */
export function existingPlaceOf(command: Command): ConfigurationOptions {
  const place = placeOf(command);
  const dataDirectory = dataDirectoryOf(place);
  if (existsSync(dataDirectory)) return place;
  throw new AfterlogError('not_found', `Nothing is recorded in ${dataDirectory}, which does not exist: check --data.`);
}
