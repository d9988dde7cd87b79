import { text } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import type { Command } from 'commander';
import { requestBytes } from '../../client/node-http.js';
import { AfterlogError, codeOf } from '../../common/errors.js';
import { dataDirectoryOf } from '../../config/configuration.js';
import { type Address, noteStopRequest, readAddress } from '../../server/address-file.js';
import { configOptionsOf, isLocked, LOCK_RETRY_MS, LOCK_TIMEOUT_MS } from '../data-directory.js';
import { print } from '../terminal.js';

// The recorder is asked over HTTP. Windows has no signal that a process can catch from another console, and a process id
// from a stale address file may belong to any program by now.

const STOP_TIMEOUT_MS = 30_000;

const notStopped = ({ pid }: Address, reason: string) =>
  new AfterlogError('unavailable', `The recorder ${reason}. End process ${pid}: nothing that it acknowledged is lost.`);

/** Returns false if the address is stale: nothing listens there, or a recorder with another token does. */
async function askToStop(address: Address, timeout: AbortSignal): Promise<boolean> {
  try {
    await text(
      requestBytes(`${address.url}/v1/owner/stop`, { token: address.ownerToken, body: '{}', signal: timeout }),
    );
    return true;
  } catch (error) {
    if (timeout.aborted) throw notStopped(address, 'does not answer');
    if (codeOf(error) === 'not_found') throw notStopped(address, 'is of a version that has no afterlog stop');
    return false;
  }
}

async function waitForRelease(dataDirectory: string, address: Address, timeout: AbortSignal): Promise<void> {
  // A service manager may start the next recorder before the directory is seen to be free.
  const isReplaced = () => (readAddress(dataDirectory) ?? address).ownerToken !== address.ownerToken;
  while (isLocked(dataDirectory) && !isReplaced()) {
    if (timeout.aborted) throw notStopped(address, `is still stopping after ${STOP_TIMEOUT_MS / 1000} s`);
    await setTimeout(LOCK_RETRY_MS);
  }
}

/** Resolves once the directory is free, with the address of the recorder that held it, if one did. */
async function stopRecorder(dataDirectory: string): Promise<Address | undefined> {
  const timeout = AbortSignal.timeout(STOP_TIMEOUT_MS);
  const giveUpAt = performance.now() + LOCK_TIMEOUT_MS;
  for (; ; await setTimeout(LOCK_RETRY_MS)) {
    const address = readAddress(dataDirectory);
    // Noted each time, because a recorder that was still starting clears the note.
    noteStopRequest(dataDirectory);
    if (!isLocked(dataDirectory)) return undefined;
    if (address && (await askToStop(address, timeout))) {
      await waitForRelease(dataDirectory, address, timeout);
      return address;
    }
    if (performance.now() > giveUpAt) {
      const holder = 'another command, or a program that uses Afterlog as a library';
      throw new AfterlogError('locked', `${dataDirectory} is held by ${holder}. Let it finish, or end that program.`);
    }
  }
}

export function stopCommand(program: Command): void {
  program
    .command('stop')
    .description('end the running recorder, once it has stored all that it holds')
    .action(async (_options: object, command: Command) => {
      const dataDirectory = dataDirectoryOf(configOptionsOf(command));
      const stopped = await stopRecorder(dataDirectory);
      await print(stopped ? `Stopped the recorder on ${stopped.url}` : `No recorder runs on ${dataDirectory}`);
    });
}
