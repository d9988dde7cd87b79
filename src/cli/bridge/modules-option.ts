import { Option } from 'commander';
import { MODULES } from '../../config/permission-settings.js';
import { commaList } from '../options.js';

/** Taken by `stdio`, and by `setup`, which passes it on. */
export const modulesOption = () =>
  new Option('--modules <list>', `offer only these tools: ${MODULES.join(', ')}`).argParser<string[]>(commaList);
