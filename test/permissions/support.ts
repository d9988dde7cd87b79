import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readAddress } from '../../src/server/address-file.js';
import { CLIENTS } from '../mcp/clients.js';
import { postJson } from '../support/harness.js';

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
