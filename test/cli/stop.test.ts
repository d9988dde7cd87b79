import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readAddress } from '../../src/server/address-file.js';
import { CLIENTS } from '../mcp/clients.js';
import { runCommand, spawnRecorder, startCommand } from '../support/command.js';
import { eventually, openRecorder, postJson, scratchFolder, startServer } from '../support/harness.js';

const stop = (data) => runCommand(['stop', '--data', data]);

test('stores held values, releases waits and frees the directory before it returns', async () => {
  const data = scratchFolder();
  const { url, call, exited } = await spawnRecorder(data, ['--token', 'a-token-for-agents']);
  const headers = { authorization: 'Bearer a-token-for-agents' };
  await expect(call('recorder_status')).rejects.toMatchObject({ code: 'unauthorized' });
  const changes = [3, 2, 1].map((hp) => ({ type: 'hp_changed', subject: 'me', data: { hp } }));
  await postJson(`${url}/v1/events`, changes, headers);
  const wait = postJson(`${url}/v1/tools/events_wait`, { types: ['none'], timeoutMs: 50_000 }, headers);
  expect((await postJson(`${url}/v1/owner/stop`, {}, headers)).status).toBe(403);

  expect(await stop(data)).toMatchObject({ code: 0, stdout: `Stopped the recorder on ${url}\n` });
  const { all } = await openRecorder({}, data);
  expect((await all({ types: ['hp_changed'] })).at(-1).data.hp).toBe(1);
  expect((await wait).body.stopping).toBe(true);
  expect(await exited).toMatchObject({ code: 0, stderr: '' });
});

test('a recorder whose output nobody reads goes on until it is stopped', async () => {
  const data = scratchFolder();
  const { child, exited } = startCommand(['serve', '--port', '0', '--data', data]);
  child.stdout.destroy();
  await eventually(() => expect(readAddress(data)).toBeDefined());
  expect((await stop(data)).stdout).toContain('Stopped');
  expect((await exited).code).toBe(0);
});

test('succeeds with no recorder, and creates nothing', async () => {
  const data = join(scratchFolder(), 'none');
  expect(await stop(data)).toMatchObject({ code: 0, stdout: `No recorder runs on ${data}\n` });
  expect(existsSync(data)).toBe(false);
});

test("leaves alone the recorder that a copied address names, and a library's", async () => {
  const [original, embedded, copy] = [await startServer(), await openRecorder(), scratchFolder()];
  writeFileSync(join(copy, 'recorder.json'), JSON.stringify(readAddress(original.data)));
  expect((await stop(copy)).stdout).toContain('No recorder runs');
  expect((await original.post('/v1/events', { type: 'ping' })).body.stored).toBe(1);

  expect(await stop(embedded.data)).toMatchObject({ code: 1, stderr: expect.stringContaining('as a library') });
  expect((await embedded.push([{ type: 'ping' }])).stored).toBe(1);
});

test('ends a recorder that a bridge started, which only a later bridge starts again', async () => {
  const data = scratchFolder();
  onTestFinished(() => stop(data));
  const first = await CLIENTS.stdio({ data, flags: [] });
  expect((await stop(data)).stdout).toContain('Stopped');
  await expect(first.call('recorder_status')).rejects.toThrow('afterlog stop');
  expect(readAddress(data)).toBeUndefined();

  const second = await CLIENTS.stdio({ data, flags: [] });
  expect((await first.call('recorder_status')).streamId).toBe((await second.call('recorder_status')).streamId);
});

test('serve --open opens the dashboard of the recorder that it starts, or of the one that runs', async () => {
  const [data, browser] = [scratchFolder(), join(scratchFolder(), 'browser')];
  writeFileSync(browser, '#!/bin/sh\necho "$1" >>"$0.links"\n', { mode: 0o700 });
  const env = { BROWSER: browser };
  const { output } = await spawnRecorder(data, ['--open'], { env });
  expect(await runCommand(['serve', '--open', '--port', '0', '--data', data], { env })).toMatchObject({ code: 0 });
  const [, link] = /Open +(\S+)/.exec(output.stdout);
  await eventually(() => expect(readFileSync(`${browser}.links`, 'utf8')).toBe(`${link}\n${link}\n`));
});
