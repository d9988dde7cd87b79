import type { Command } from 'commander';
import { AfterlogError } from '../../common/errors.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import { readAddress } from '../../server/address-file.js';
import { ownerLink } from '../../server/owner-cookie.js';
import { openInBrowser } from '../browser.js';
import { configOptionsOf } from '../data-directory.js';
import { reachRecorder } from '../remote.js';
import { print } from '../terminal.js';

export function openCommand(program: Command): void {
  program
    .command('open')
    .description("open the dashboard with the owner's powers")
    .option('--no-browser', 'only print the link')
    .action(async ({ browser }: { browser: boolean }, command: Command) => {
      const dataDirectory = dataDirectoryOf(configOptionsOf(command));
      const address = (await reachRecorder(dataDirectory)) && readAddress(dataDirectory);
      if (!address) {
        throw new AfterlogError('unavailable', `No recorder runs on ${dataDirectory}. Start one with afterlog serve.`);
      }
      const link = ownerLink(address);
      await print(link);
      if (browser) openInBrowser(link);
    });
}
