import { constants } from 'node:os';
import type { Readable } from 'node:stream';
import spawn from 'cross-spawn';
import { codeOf, messageOf, quote } from '../../common/errors.js';
import type { ProgramOutput, StreamName } from '../../recorder/sources/program-output.js';
import { inform } from '../terminal.js';
import type { EventSender } from './event-sender.js';

/** The exit codes that shells give. */
const NOT_FOUND = 127;
const NOT_EXECUTABLE = 126;
const KILLED = 128;

/** Runs a program with this process's input, output and signals, records it, and returns its exit code. */
export async function recordProgram(command: string[], output: ProgramOutput, sender: EventSender): Promise<number> {
  const [file = '', ...args] = command;
  const startedAt = Date.now();
  // On Windows, Node's own spawn refuses a batch file, and so also npm and gradlew.
  const child = spawn(file, args, { stdio: ['inherit', 'pipe', 'pipe'] });
  sender.add([{ type: 'process_start', timestamp: startedAt, data: { command: command.join(' '), pid: child.pid } }]);

  const exited = new Promise<{ code: number; signal?: string; error?: string }>((resolve) => {
    child.on('exit', (code, signal) =>
      resolve(signal ? { code: KILLED + constants.signals[signal], signal } : { code: code ?? 0 }),
    );
    child.on('error', (cause) => {
      const isMissing = codeOf(cause) === 'ENOENT';
      const error = `Cannot run ${quote(file)}: ${isMissing ? 'there is no such program' : messageOf(cause)}.`;
      inform(`afterlog: ${error}`);
      resolve({ code: isMissing ? NOT_FOUND : NOT_EXECUTABLE, error });
    });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGBREAK'] as const) {
    process.on(signal, () => {
      // A process that the program left behind may keep its output open.
      if (child.exitCode !== null || child.signalCode !== null)
        for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
      // A terminal sends the keyboard's signals to the program itself.
      else if (signal === 'SIGTERM' || signal === 'SIGHUP' || !process.stdin.isTTY) child.kill(signal);
    });
  }

  async function passOn(name: StreamName, pipe: Readable): Promise<void> {
    for await (const piece of pipe) {
      output.take(name, piece);
      await new Promise((resolve) => process[name].write(piece, resolve));
      await sender.ready();
    }
  }
  await Promise.allSettled([passOn('stdout', child.stdout), passOn('stderr', child.stderr)]);
  const exit = await exited;
  output.end();
  sender.add([{ type: 'process_exit', timestamp: Date.now(), data: { ...exit, durationMs: Date.now() - startedAt } }]);
  await sender.close();
  return exit.code;
}
