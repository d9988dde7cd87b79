import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { readAddress } from '../../src/server/address-file.js';
import { CLIENTS } from '../mcp/clients.js';
import { postJson, scratchFolder, startServer } from '../support/harness.js';

export const bearer = (token) => ({ authorization: `Bearer ${token}` });

async function unwrapped(request) {
  const { body } = await request;
  if (body.error) throw Object.assign(new Error(body.error.message), body.error);
  return body;
}

export const asAgent =
  ({ url }) =>
  (tool, args = {}) =>
    unwrapped(postJson(`${url}/v1/tools/${tool}`, args));

export const asOwner =
  ({ url, data }) =>
  (action, args = {}) =>
    unwrapped(postJson(`${url}/v1/owner/${action}`, args, bearer(readAddress(data).ownerToken)));

/** Saves the configuration file and applies it, as the recorder does when it notices the change. */
export function reconfigure({ data, recorder }, settings) {
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify(settings));
  recorder.configuration.reload();
}

async function overHttp(server) {
  const listTools = async () => (await fetch(`${server.url}/tools`)).json();
  return { call: asAgent(server), client: { listTools } };
}

/** Every way in which an agent can call a tool. */
export const TRANSPORTS = { 'POST /v1/tools': overHttp, ...CLIENTS };

/**
 * A data directory as release 0.1.0 left it, with settings that keep it for ever. Its one fight holds seven private
 * messages that say "marmalade" and a party line that says "public". A producer was added and removed.
 */
export function releasedDirectory() {
  const [data, forEver] = [scratchFolder(), { maxAgeDays: 1e6 }];
  writeFileSync(join(data, 'afterlog.db'), gunzipSync(readFileSync(join(import.meta.dirname, 'released.db.gz'))));
  const retention = { ...forEver, kinds: { chat: forEver }, encounters: forEver };
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify({ retention }));
  return data;
}

/** A server whose settings are in its file, where they can be changed. */
export function startConfigured(settings) {
  const data = scratchFolder();
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify(settings));
  return startServer({}, data);
}

/** A whole fight, with `during` in the middle of it. */
export const fightAround = (during = []) =>
  [
    { type: 'combat_start', data: { name: 'Ogre' } },
    { type: 'damage', data: { sourceId: 'Ann', targetId: 'Ogre', amount: 5 } },
    ...during,
    { type: 'combat_end', data: { outcome: 'kill' } },
  ].map((event, index) => ({ timestamp: Date.UTC(2026, 0, 1) + index, ...event }));
