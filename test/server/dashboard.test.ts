import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readAddress } from '../../src/server/address-file.js';
import { ownerLink } from '../../src/server/owner-cookie.js';
import { runCommand, spawnRecorder } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, scratchFolder, startServer } from '../support/harness.js';

const follow = async (link) => (await fetch(link, { redirect: 'manual' })).headers;
const linkOf = ({ data }) => ownerLink(readAddress(data));
const cookieOf = async (server) => (await follow(linkOf(server))).get('set-cookie').split(';')[0];
const ping = async (server, headers) => (await server.post('/v1/owner/ping', {}, headers)).status;

test('a browser gets the page and all that it names without a token, under a strict policy', async () => {
  const { url } = await startServer({ token: 'secret' });
  const page = await fetch(url, { headers: { accept: 'text/html' } });
  expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(page.headers.get('content-security-policy')).not.toMatch(/unsafe|\*|https?:/);
  const paths = [...(await page.text()).matchAll(/(?:src|href)="(.+?)"/g)].map(([, path]) => path);
  expect(await Promise.all(paths.map(async (path) => (await fetch(url + path)).status))).toEqual([200, 200, 200]);
  expect((await fetch(url)).status).toBe(401);
  expect((await fetch(`${url}/tools`, { headers: { accept: 'text/html' } })).status).toBe(401);
});

test("only the link's key gives a cookie, and the key does not stay in the address", async () => {
  const server = await startServer({ token: 'secret' });
  const headers = await follow(linkOf(server));
  expect(headers.get('location')).toBe('/');
  expect(headers.get('set-cookie')).toMatch(
    new RegExp(`^afterlog-${new URL(server.url).port}=.*HttpOnly; SameSite=Strict`),
  );
  for (const query of ['', 'key=', 'key=secret', 'token=secret', 'key=a&key=b']) {
    expect((await follow(`${server.url}/open?${query}`)).get('set-cookie')).toBeNull();
  }
});

test("the cookie counts only from the recorder's own origin", async () => {
  const server = await startServer();
  const cookie = await cookieOf(server);
  expect(await ping(server, { cookie: `other=1; ${cookie}`, origin: server.url })).toBe(200);
  expect(await ping(server, { cookie: `${cookie}x`, origin: server.url })).toBe(403);
  expect(await ping(server, { cookie })).toBe(403);
  for (const origin of ['http://127.0.0.1:1', 'http://127.0.0.1', 'null'])
    expect(await ping(server, { cookie, origin })).toBe(403);
});

test('the cookie outlives a restart, and the link does not', async () => {
  const first = await startServer();
  const [cookie, link] = [await cookieOf(first), linkOf(first)];
  const second = await first.restart();
  await eventually(async () => expect(await ping(second, { cookie, origin: second.url })).toBe(200));
  expect((await follow(link)).get('set-cookie')).toBeNull();
  expect(statSync(join(first.data, 'dashboard.key')).mode & 0o777).toBe(0o600);
});

test('afterlog open prints the link that serve did, and hands it to the browser', async () => {
  const [data, folder] = [scratchFolder(), scratchFolder()];
  expect(await runInProcess(['open', '--data', data, '--no-browser'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('afterlog serve'),
  });
  const recorder = await spawnRecorder(data);
  const browser = join(folder, 'browser');
  writeFileSync(browser, '#!/bin/sh\necho "$1" > "$0.link"\n', { mode: 0o700 });
  const { stdout } = await runCommand(['open', '--data', data], { env: { BROWSER: browser } });
  expect(recorder.output.stdout).toContain(`Open  ${stdout}`);
  await eventually(() => expect(readFileSync(`${browser}.link`, 'utf8')).toBe(stdout));
});
