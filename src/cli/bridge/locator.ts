import { spawn } from 'node:child_process';
import { closeSync, mkdirSync, openSync, readFileSync } from 'node:fs';
import { join, parse } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { AfterlogError, codeOf } from '../../common/errors.js';
import { Configuration, type ConfigurationOptions } from '../../config/configuration.js';
import { ownCommand } from '../../config/launch/command-line.js';
import { lastStopRequest, readAddress } from '../../server/address-file.js';
import { inform } from '../terminal.js';

/** A recorder's address and the agents' token. The owner's token is left out, so the bridge cannot use it. */
export interface Endpoint {
  url: string;
  pid: number;
  token?: string;
}

const POLL_MS = 50;
const START_TIMEOUT_MS = 30_000;

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Finds or starts the recorder of one data directory. */
export class Locator {
  readonly #configuration: Configuration;
  readonly #earlierStop: number | undefined;
  #starting: Promise<void> | undefined;

  constructor(configOptions: ConfigurationOptions) {
    this.#configuration = new Configuration(configOptions);
    this.#earlierStop = lastStopRequest(this.#configuration.dataDirectory);
  }

  /** Read afresh for each request, because a recorder may come back on another port or with another token. */
  find(): Endpoint | undefined {
    const address = readAddress(this.#configuration.dataDirectory);
    return address && isRunning(address.pid) ? { url: address.url, pid: address.pid, token: address.token } : undefined;
  }

  /** The address file holds the token that the recorder started with, and the settings may have changed since. */
  configuredToken(): string | undefined {
    this.#configuration.reload();
    return this.#configuration.settings.token;
  }

  /** Resolves once a recorder is listening, whether this bridge or another one started it. */
  start(): Promise<void> {
    this.#starting ??= this.#launch().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  /** Resolves once any start in progress has succeeded or failed. */
  async started(): Promise<void> {
    await Promise.allSettled([this.#starting]);
  }

  async #launch(): Promise<void> {
    const { dataDirectory } = this.#configuration;
    if (![undefined, this.#earlierStop].includes(lastStopRequest(dataDirectory))) {
      const remedy = 'Ask them to start it again, with afterlog serve or by restarting this MCP server.';
      throw new AfterlogError('unavailable', `The owner ended the recorder with afterlog stop. ${remedy}`);
    }
    const stalePid = this.find()?.pid;
    const logPath = join(dataDirectory, 'recorder.log');
    const child = this.#spawn(logPath).on('error', (error) => inform(error.message));
    const giveUpAt = performance.now() + START_TIMEOUT_MS;
    for (; performance.now() < giveUpAt; await setTimeout(POLL_MS)) {
      const hasExited = child.exitCode !== null || child.signalCode !== null;
      const found = this.find();
      if (found && found.pid !== stalePid)
        return inform(`A recorder is now running at ${found.url} as process ${found.pid}.`);
      if (hasExited) break;
    }
    const output = readFileSync(logPath, 'utf8').trim().slice(-1000);
    throw new AfterlogError(
      'unavailable',
      `No recorder could be started on ${dataDirectory}. ${output || 'Try afterlog serve.'}`,
    );
  }

  /** The recorder is detached and shares no pipes with the client, so that it outlives the client. */
  #spawn(logPath: string) {
    mkdirSync(this.#configuration.dataDirectory, { recursive: true, mode: 0o700 });
    const log = openSync(logPath, 'w', 0o600);
    const { command, args } = ownCommand('serve', this.#configuration);
    const child = spawn(command, args, {
      cwd: parse(command).root,
      detached: true,
      windowsHide: true,
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    child.unref();
    return child;
  }
}
