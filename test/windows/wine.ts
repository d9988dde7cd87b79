import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, inject, onTestFinished } from 'vitest';
import { readAddress } from '../../src/server/address-file.js';
import { eventually, scratchFolder } from '../support/harness.js';

const { env: wineEnv, drive, installed } = inject('wine');

/** The folder that the zip held. */
export const INSTALLED = installed;
export const NODE = `${INSTALLED}\\app\\node.exe`;

/** Where a path on drive D is on this system. */
export const onHost = (path) => join(drive, ...path.split('\\').slice(1));

export const windowsFolder = () => `D:\\${basename(mkdtempSync(join(drive, 'Données de Zoë ')))}`;

export function write(path, content) {
  mkdirSync(dirname(onHost(path)), { recursive: true });
  writeFileSync(onHost(path), content);
  return path;
}

/** The output goes to files, because Node under Wine cannot use a Unix pipe. */
export function start(args, { env = {}, cwd = 'D:' } = {}) {
  const folder = scratchFolder();
  const files = ['stdout', 'stderr'].map((name) => join(folder, name));
  const handles = files.map((file) => openSync(file, 'a'));
  const child = spawn('wine', args, { cwd: onHost(cwd), env: { ...wineEnv, ...env }, stdio: ['ignore', ...handles] });
  handles.forEach(closeSync);
  const output = () => ({ stdout: readFileSync(files[0], 'utf8'), stderr: readFileSync(files[1], 'utf8') });
  const exited = once(child, 'close').then(([code]) => ({ code, ...output() }));
  onTestFinished(() => child.kill('SIGKILL') && exited);
  return { child, output, exited };
}

/** Starts one of the zip's scripts from Command Prompt, with their folder on the PATH. */
export const launch = (script, args = [], { env = {} } = {}) =>
  start(['cmd', '/c', script, ...args], { env: { WINEPATH: INSTALLED, ...env } });

/** The output of a program that must succeed. */
export async function outputOf({ exited }) {
  const { code, stdout, stderr } = await exited;
  expect(code, stderr + stdout).toBe(0);
  return stdout;
}

export const afterlog = (...args) => outputOf(launch('afterlog', args));

export const addressOf = (data) =>
  eventually(() => readAddress(onHost(data)) ?? Promise.reject(new Error('No recorder')));

/** Runs Node directly, so that killing the child kills the recorder. */
export async function serve(data) {
  const recorder = start([NODE, `${INSTALLED}\\app\\dist\\cli\\main.js`, 'serve', '--data', data]);
  await eventually(() => expect(Object.values(recorder.output()).join('')).toContain('listening on'));
  return { ...recorder, ...(await addressOf(data)) };
}

/** Runs a module in the zip's Node, beside the zip's packages. */
export function startScript(source, ...args) {
  return start([NODE, '--input-type=module', '-e', source, ...args], { cwd: `${INSTALLED}\\app` });
}

export const setRegistry = (key, ...options) => outputOf(start(['reg', 'add', key, ...options, '/f']));
