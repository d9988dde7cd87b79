import {
  appendFileSync,
  readFileSync,
  rmSync,
  type Stats,
  symlinkSync,
  unwatchFile,
  watchFile,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { Configuration, dataDirectoryOf } from '../../src/config/configuration.js';
import { eventually, scratchFolder } from '../support/harness.js';

function configured(content, options = {}) {
  const data = scratchFolder();
  writeFileSync(join(data, 'afterlog.json'), content);
  return new Configuration({ data, ...options });
}

it('has the documented defaults', () => {
  expect(new Configuration({ data: scratchFolder() }).settings).toMatchObject({
    host: '127.0.0.1',
    port: 18778,
    connectors: [],
    retention: {
      maxAgeDays: 7,
      maxBytes: 1073741824,
      kinds: { chat: { maxAgeDays: 90 } },
      encounters: { maxAgeDays: 365, trashMaxAgeDays: 7, maxCount: 20_000, maxBytes: 1073741824 },
      captures: { maxAgeDays: 7, maxBytes: 2147483648 },
    },
  });
});

it('lets flags win over variables, and variables over the file', () => {
  const file = '\uFEFF{\r\n"port": 1, "token": "file", "retention": {"maxAgeDays": 2}}\r\n';
  const env = {
    AFTERLOG_PORT: '2',
    AFTERLOG_TOKEN: '123',
    AFTERLOG_RETENTION_MAX_BYTES: '5000000',
    AFTERLOG_ALLOW_MUTATING_TOOLS: '1',
  };
  expect(configured(file, { env, settings: { port: 3, token: undefined } }).settings).toMatchObject({
    port: 3,
    token: '123',
    allowMutatingTools: true,
    retention: { maxAgeDays: 2, maxBytes: 5_000_000 },
  });
});

it("reads a password of digits as text, and PowerShell's True as true", () => {
  const env = {
    AFTERLOG_NATS_URL: 'nats://127.0.0.1:4222',
    AFTERLOG_NATS_PASSWORD: '123456',
    AFTERLOG_NATS_TOKEN: '{"env": "BUS_TOKEN"}',
    AFTERLOG_REQUEST_LOG: 'True',
  };
  expect(configured('{}', { env }).settings).toMatchObject({
    nats: { password: '123456', token: { env: 'BUS_TOKEN' } },
    requestLog: true,
  });
});

it('takes ~ for the home folder, and an empty name for a mistake', () => {
  expect(dataDirectoryOf({ data: '~/mes données' })).toBe(join(homedir(), 'mes données'));
  expect(() => dataDirectoryOf({ data: '' })).toThrow(/give --data a folder/);
});

it("resolves a path from the file's folder", () => {
  const { resolvePath, dataDirectory } = configured('{}');
  expect(resolvePath('logs')).toBe(join(dataDirectory, 'logs'));
});

it.each([
  ['{"prot": 1}', /afterlog\.json.*"prot"/],
  ['{"retention": {"kinds": {"gossip": {}}}}', /retention\.kinds.*gossip/],
  ['{"connectors": [{"type": "file"}]}', /connectors\[0\]\.path/],
  ['{"connectors": [{"type": "file", "path": "a"}, {"type": "file", "path": "b"}]}', /already named "file"/],
  ['{"connectors": [{"type": "file", "path": "C:\\Users"}]}', /backslash doubled/],
  ['\r\n{\r\n"port": 1,\r\n}', /no comma before a closing bracket.*line 4/],
  ['{\n"port": 1\n', /line [23]/],
  ['{"token": "sésame"}', /token.*ASCII/],
  ['[]', /must hold a JSON object/],
  [Buffer.from('\uFEFF{}', 'utf16le'), /UTF-8/],
])('names what is wrong with %s', (content, message) => {
  expect(() => configured(content)).toThrow(message);
});

it('blames a variable, not the file, for a bad variable', () => {
  expect(() => configured('{}', { env: { AFTERLOG_PORT: 'high' } })).toThrow(/AFTERLOG_ variable: port/);
});

it('points at a fault in the JSON without quoting the token beside it', () => {
  expect(() => configured('{\n  "port": 1,\n  "token": swordfish-swordfish,\n  "host": "::1"\n}')).toThrow(
    /doubled: look near line 3\.$/,
  );
});

it('says so when the data directory is a file, or the named settings are missing', () => {
  const { file, dataDirectory } = configured('{}');
  expect(() => new Configuration({ data: file })).toThrow(`${file} is a file: give --data a folder.`);
  expect(() => configured('{}', { config: join(dataDirectory, 'other.json') })).toThrow(/does not exist/);
});

it('keeps the token while an editor has emptied or moved the file', async () => {
  const configuration = configured('{"token": "first"}');
  const tokens = new Set();
  configuration.changes.subscribe(({ token }) => tokens.add(token));
  const { file } = configuration;
  // Node polls a path once for all its listeners, so what this one has seen, the configuration has seen too.
  let seen: Stats | undefined;
  watchFile(file, { interval: 10 }, (stats) => {
    seen = stats;
  });
  onTestFinished(() => unwatchFile(file));
  onTestFinished(configuration.watch(() => {}));
  await eventually(() => {
    appendFileSync(file, ' ');
    expect(seen).toBeDefined();
  });
  writeFileSync(file, '');
  await eventually(() => expect(seen.size).toBe(0));
  rmSync(file);
  await eventually(() => expect(seen.isFile()).toBe(false));
  writeFileSync(file, '{"token": "second"}');
  await eventually(() => expect(tokens).toContain('second'));
  expect([...tokens]).toEqual(['first', 'second']);
});

it.skipIf(process.platform === 'win32')('saves a change through a link to the file', () => {
  const [{ file }, data] = [configured('{"port": 1}'), scratchFolder()];
  symlinkSync(file, join(data, 'afterlog.json'));
  new Configuration({ data }).edit(['port'], () => 2);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({ port: 2 });
});
