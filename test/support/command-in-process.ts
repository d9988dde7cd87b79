import { Readable, Writable } from 'node:stream';
import { Command, CommanderError } from 'commander';
import { vi } from 'vitest';
import { COMMANDS } from '../../src/cli/commands.js';
import { complain } from '../../src/cli/terminal.js';
import { messageOf } from '../../src/common/errors.js';

function capture(name) {
  const chunks = [];
  const write = (chunk, _, done) => {
    chunks.push(chunk);
    done();
  };
  const spy = vi.spyOn(process, name, 'get').mockReturnValue(new Writable({ write }));
  return () => {
    spy.mockRestore();
    return Buffer.concat(chunks).toString();
  };
}

async function parse(args) {
  const program = new Command('afterlog').option('--data <dir>').option('--config <file>').exitOverride();
  for (const addCommand of COMMANDS) addCommand(program);
  try {
    await program.parseAsync(args, { from: 'user' });
    return process.exitCode ?? 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    complain(messageOf(error));
    return process.exitCode;
  }
}

/**
 * Like `runCommand`, without the cost of starting Node. It borrows this process's streams, so run one at a time.
 * Signals, pipes and serving need `runCommand`.
 */
export async function runInProcess(args, { input = '', env = {} } = {}) {
  for (const name of Object.keys(process.env)) if (name.startsWith('AFTERLOG_')) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(input)]));
  const [stdout, stderr] = ['stdout', 'stderr'].map(capture);
  const code = await parse(args);
  process.exitCode = undefined;
  stdin.mockRestore();
  vi.unstubAllEnvs();
  return { code, stdout: stdout(), stderr: stderr() };
}
