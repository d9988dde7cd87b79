import { promisify } from 'node:util';
import { constants, gunzip, gzip } from 'node:zlib';
import type { JsMsg } from '@nats-io/jetstream';
import { headers } from '@nats-io/transport-node';
import { AfterlogError } from '../common/errors.js';
import { KiB, MiB } from '../common/limits.js';
import type { WrittenGroup } from './replica.js';
import type { StreamConnection } from './stream-connection.js';

const FORMAT_HEADER = 'Afterlog-Format';
/** Raise it with any change to what apply makes of an entry, so that an older node stops instead of diverging. */
const FORMAT = '2';
/** A stream outlives an upgrade, so the entries of every release are read. */
const READABLE_FORMATS = ['1', FORMAT];
/** The sequence numbers of the messages that hold a large group's earlier bytes. */
const PARTS_HEADER = 'Afterlog-Parts';
const HEADER_ROOM_BYTES = 8 * KiB;

export const pack = (value: object): Promise<Buffer> =>
  promisify(gzip)(JSON.stringify(value), { level: constants.Z_BEST_SPEED });

export const unpack = async <Value>(bytes: Uint8Array): Promise<Value> =>
  JSON.parse(String(await promisify(gunzip)(bytes)));

/** Splits a large group over several messages. Only the last one applies it, so a half-sent group has no effect. */
export async function publishGroup(nats: StreamConnection, packed: Buffer): Promise<number> {
  const { connection, client } = await nats.clients();
  const partBytes = Math.min(MiB, connection.info?.max_payload ?? MiB) - HEADER_ROOM_BYTES;
  const header = headers();
  header.set(FORMAT_HEADER, FORMAT);
  let rest = packed;
  for (; rest.length > partBytes; rest = rest.subarray(partBytes)) {
    const { seq } = await client.publish(nats.subject('part'), rest.subarray(0, partBytes));
    header.append(PARTS_HEADER, String(seq));
  }
  return (await client.publish(nats.subject('group'), rest, { headers: header })).seq;
}

/** An empty message, which changes nothing. */
export async function publishMarker(nats: StreamConnection): Promise<number> {
  const { client } = await nats.clients();
  return (await client.publish(nats.subject('part'))).seq;
}

export const fallenBehind = () =>
  new AfterlogError(
    'stream_changed',
    'The stream no longer has what this node must apply next. Start the node on an empty data directory, or on a backup of another node.',
  );

/** Returns undefined for an earlier piece of a large group, and for a message that no recorder sent. */
export async function readGroup(nats: StreamConnection, message: JsMsg): Promise<WrittenGroup | undefined> {
  const format = message.headers?.get(FORMAT_HEADER);
  if (!format) return undefined;
  if (!READABLE_FORMATS.includes(format)) {
    throw new AfterlogError('newer_store', 'Another version of Afterlog writes to the stream. Upgrade this node.');
  }
  const { manager } = await nats.clients();
  const parts: Uint8Array[] = [];
  for (const seq of message.headers?.values(PARTS_HEADER) ?? []) {
    const part = await manager.streams.getMessage(nats.settings.stream, { seq: Number(seq) });
    if (!part) throw fallenBehind();
    parts.push(part.data);
  }
  return unpack(Buffer.concat([...parts, message.data]));
}
