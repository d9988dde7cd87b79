import { type ChildProcess, spawn } from 'node:child_process';
import { Socket } from 'node:net';
import { constants, setPriority } from 'node:os';
import { SerialQueue } from '../common/async.js';
import { AfterlogError } from '../common/errors.js';
import { LIMITS, MiB } from '../common/limits.js';
import { packagePath } from '../common/package.js';
import type { Batch } from './batch.js';
import { OUT_OF_MEMORY, type Reply, type Request, type Results } from './protocol.js';

const IDLE_MS = 30_000;
/** A process that keeps more after a statement would leave the next one less than the limit. */
const MAX_RESTING_BYTES = 300 * MiB;
const NARROW = 'Load less with the filter (types, since, mark…), or name fewer columns.';

/** A statement that DuckDB refused, in its own words. */
export class SqlError extends Error {}

const tooLarge = () =>
  new AfterlogError('limit_exceeded', `The query passed the limit of ${LIMITS.sqlBytes / 1e9} GB of memory. ${NARROW}`);
const cancelled = () => new AfterlogError('cancelled', 'The call was cancelled.');

/** One run of the engine's process. */
export class Engine {
  /** Aborts with the cause once the process has ended. */
  readonly ended: AbortSignal;
  readonly ready: Promise<unknown>;
  readonly #child: ChildProcess;
  readonly #ending = new AbortController();

  constructor() {
    // It gets none of the recorder's variables, which may hold secrets. Windows cannot start a program without these.
    const { SystemRoot, PATH } = process.env;
    const child = spawn(process.execPath, [packagePath('dist/sql/engine-process.js')], {
      env: { SystemRoot, PATH },
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      // A recorder that has no console would otherwise open one over the game.
      windowsHide: true,
    });
    this.#child = child;
    this.ended = this.#ending.signal;
    let [output, hasStarted] = ['', false];
    child.stderr?.on('data', (text) => {
      output = (output + text).slice(0, 10_000);
    });
    const fail = (cause: string) => {
      const how = hasStarted ? 'stopped unexpectedly' : 'cannot be loaded on this machine';
      const error = new AfterlogError('internal', `The SQL engine ${how} (${cause}). The other tools still work.`);
      this.end(output.includes(OUT_OF_MEMORY) ? tooLarge() : error);
    };
    child.on('error', (error) => hasStarted || fail(error.message));
    child.on('close', (code, signal) =>
      fail(/\w*Error\b[^\n]*(?=\n\s+(?:at|Require)|$)/.exec(output)?.[0] ?? `exit ${signal ?? code}`),
    );
    this.ready = this.#nextReply().then(() => {
      hasStarted = true;
      // The game and the recorder come first.
      if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
    });
  }

  async ask<Op extends keyof Results>(request: Request & { op: Op }): Promise<Results[Op]> {
    const reply = this.#nextReply();
    this.#child.send(request, () => {});
    const { result, error } = await reply;
    // The cast is safe: the process answers each request in turn, with the result of its op.
    if (!error) return result as Results[Op];
    if (error.message.startsWith('Out of Memory Error')) throw tooLarge();
    throw error.isOurs ? new AfterlogError('invalid_argument', error.message) : new SqlError(error.message);
  }

  /** Resolves once the batch is on its way, so that batches do not pile up here. */
  async load(table: string, batch: Batch): Promise<void> {
    await new Promise((resolve) => this.#child.send({ op: 'rows', table, batch }, resolve));
    this.ended.throwIfAborted();
  }

  /** An engine at rest does not keep the program running. */
  keepAlive(isWanted: boolean): void {
    const { channel, stderr } = this.#child;
    for (const handle of [this.#child, channel, stderr instanceof Socket ? stderr : undefined])
      handle?.[isWanted ? 'ref' : 'unref']();
  }

  end(cause: AfterlogError = cancelled()): void {
    this.#ending.abort(cause);
    this.#child.kill('SIGKILL');
  }

  #nextReply(): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const fail = () => reject(this.ended.reason);
      if (this.ended.aborted) return fail();
      this.ended.addEventListener('abort', fail);
      this.#child.once('message', (reply: Reply) => {
        this.ended.removeEventListener('abort', fail);
        resolve(reply);
      });
    });
  }
}

/** One process serves every recorder of this program, a statement at a time, so that their memory does not add up. */
const turns = new SerialQueue();
let running: Engine | undefined;
let idleTimer: NodeJS.Timeout | undefined;

async function rest(engine: Engine): Promise<void> {
  const restingBytes = await engine.ask({ op: 'reset' }).catch(() => Infinity);
  engine.keepAlive(false);
  if (restingBytes > MAX_RESTING_BYTES) engine.end();
  idleTimer = setTimeout(() => engine.end(), IDLE_MS).unref();
}

/** Gives `work` an empty database. The process is ended if the caller cancels, or the time runs out. */
export function withEngine<Result>(
  signal: AbortSignal | undefined,
  work: (engine: Engine) => Promise<Result>,
): Promise<Result> {
  const result = turns.run(async () => {
    if (signal?.aborted) throw cancelled();
    clearTimeout(idleTimer);
    if (!running || running.ended.aborted) running = new Engine();
    const engine = running;
    const tooSlow = `The query passed the limit of ${LIMITS.sqlMs / 1000} s. ${NARROW}`;
    const timer = setTimeout(() => engine.end(new AfterlogError('limit_exceeded', tooSlow)), LIMITS.sqlMs);
    const cancel = () => engine.end();
    signal?.addEventListener('abort', cancel);
    engine.keepAlive(true);
    try {
      await engine.ready;
      return await work(engine);
    } catch (error) {
      throw engine.ended.aborted ? engine.ended.reason : error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  });
  // After the answer, so that the caller does not wait for the next database to be made.
  void turns.run(() => running && rest(running));
  return result;
}
