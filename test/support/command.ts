import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { onTestFinished } from 'vitest';
import { postJson } from './harness.js';

/** The command as it is shipped. */
export const SHIPPED_MAIN = resolve('dist/cli/main.js');
/** `npm test` names a bundle of the same code, which starts sooner: see build.ts. */
export const MAIN = resolve(process.env.TEST_COMMAND ?? SHIPPED_MAIN);

/** Starts the built command, without the AFTERLOG_ variables of whoever runs the tests. */
export function startCommand(args, { env = {}, main = MAIN, uid = undefined } = {}) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('AFTERLOG_'));
  const child = spawn(process.execPath, [main, ...args], { uid, env: { ...Object.fromEntries(inherited), ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {});
  const exited = once(child, 'close').then(([code]) => ({ code, ...output }));
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(() => stop('SIGKILL'));
  return { child, output, exited, stop };
}

export function runCommand(args, { input = '', ...options } = {}) {
  const { child, exited } = startCommand(args, options);
  child.stdin.end(input);
  return exited;
}

/** `afterlog serve` in a process of its own, which a test can kill. */
export async function spawnRecorder(data, args = [], options = {}) {
  const command = startCommand(['serve', '--data', data, '--port', '0', ...args], options);
  const url = await new Promise((resolve, reject) => {
    command.child.stdout.on('data', () => {
      const match = /listening on (\S+)\n/.exec(command.output.stdout);
      if (match) resolve(match[1]);
    });
    command.exited.then(({ stderr }) => reject(new Error(`The recorder did not start: ${stderr}`)), reject);
  });
  async function call(tool, toolArgs = {}) {
    const { body } = await postJson(`${url}/v1/tools/${tool}`, toolArgs);
    if (body.error) throw Object.assign(new Error(body.error.message), body.error);
    return body;
  }
  return { ...command, url, call };
}
