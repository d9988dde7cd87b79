import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { errorOf } from '../client/connection.js';
import { AfterlogError, messageOf } from '../common/errors.js';
import { type Address, readAddress } from '../server/address-file.js';
import type { RecorderAccess } from './access.js';

const PROBE_TIMEOUT_MS = 2000;

type Body = string | AsyncIterable<Buffer>;

/** On node:http, because `fetch` gives up after five minutes and an import may take longer. */
async function* exchange(
  { url, ownerToken }: Address,
  path: string,
  body: Body,
  signal?: AbortSignal,
): AsyncIterable<Buffer> {
  const headers = { authorization: `Bearer ${ownerToken}`, 'content-type': 'application/octet-stream' };
  const outgoing = request(url + path, { method: 'POST', headers, signal }).on('error', () => {});
  Readable.from(body)
    .on('error', (error) => outgoing.destroy(error))
    .pipe(outgoing);
  try {
    // An error may be answered before the whole body is sent.
    const response: IncomingMessage = (await once(outgoing, 'response'))[0];
    if (response.statusCode !== 200) throw errorOf(JSON.parse(await text(response)), response.statusCode ?? 500);
    yield* response;
  } catch (error) {
    if (error instanceof AfterlogError) throw error;
    throw new AfterlogError('unavailable', `The recorder at ${url} stopped answering: ${messageOf(error)}.`);
  } finally {
    if (!outgoing.writableEnded) outgoing.destroy();
  }
}

async function post<Result>(address: Address, path: string, body: Body, signal?: AbortSignal): Promise<Result> {
  return JSON.parse(await text(exchange(address, path, body, signal)));
}

/** Undefined unless the recorder named in the directory answers to its owner's token. */
export async function reachRecorder(dataDirectory: string): Promise<RecorderAccess | undefined> {
  const address = readAddress(dataDirectory);
  if (!address) return undefined;
  try {
    await post(address, '/v1/owner/ping', '{}', AbortSignal.timeout(PROBE_TIMEOUT_MS));
  } catch {
    return undefined;
  }
  return {
    isRemote: true,
    call: (tool, args, signal) =>
      post(address, `/v1/owner/tools/${encodeURIComponent(tool)}`, JSON.stringify(args), signal),
    import: (bytes, options) =>
      post(address, `/v1/owner/import?options=${encodeURIComponent(JSON.stringify(options))}`, bytes),
    exportArchive: (wanted) => exchange(address, '/v1/owner/export', JSON.stringify(wanted)),
    owner: (action, args) => post(address, `/v1/owner/${action}`, JSON.stringify(args)),
  };
}
