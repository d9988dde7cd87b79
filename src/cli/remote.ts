import { text } from 'node:stream/consumers';
import { type HttpRequest, requestBytes } from '../client/node-http.js';
import { readAddress } from '../server/address-file.js';
import type { RecorderAccess } from './access.js';

const PING_TIMEOUT_MS = 2000;

/** Returns undefined unless the recorder named in the directory's address file accepts the owner's token. */
export async function reachRecorder(dataDirectory: string): Promise<RecorderAccess | undefined> {
  const address = readAddress(dataDirectory);
  if (!address) return undefined;
  const headers = { 'content-type': 'application/octet-stream' };
  const post = (path: string, body: HttpRequest['body'], signal?: AbortSignal) =>
    requestBytes(`${address.url}/v1/owner/${path}`, { token: address.ownerToken, headers, body, signal });
  const json = async (response: AsyncIterable<Buffer>) => JSON.parse(await text(response));
  const upload = (bytes: AsyncIterable<Buffer>, options: object, signal?: AbortSignal) =>
    json(post(`import?options=${encodeURIComponent(JSON.stringify(options))}`, bytes, signal));
  try {
    await json(post('ping', '{}', AbortSignal.timeout(PING_TIMEOUT_MS)));
  } catch {
    return undefined;
  }
  return {
    isRemote: true,
    call: (tool: string, args: unknown, signal?: AbortSignal) =>
      json(post(`tools/${encodeURIComponent(tool)}`, JSON.stringify(args), signal)),
    import: upload,
    survey: (bytes, options, signal) => upload(bytes, { ...options, dryRun: true }, signal),
    exportArchive: (archive) => post('export', JSON.stringify(archive)),
    owner: (action, args) => json(post(action, JSON.stringify(args))),
  };
}
