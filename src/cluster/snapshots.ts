import type { StreamInfo } from '@nats-io/jetstream';
import { type ObjectStore, Objm } from '@nats-io/obj';
import { AfterlogError } from '../common/errors.js';
import { answerWithin } from '../connectors/net/peer.js';
import { JOURNAL_POSITION } from '../events/commit/commit.js';
import type { Store } from '../store/store.js';
import type { Snapshot } from '../store/upkeep/snapshot.js';
import { positionIn, START_OF_STREAM } from './replica.js';
import { logIdOf, type StreamConnection } from './stream-connection.js';
import { pack, unpack } from './wire.js';

/** Snapshots are taken often enough for the stream to span this many, however fast it fills. */
const PER_STREAM = 8;
/** A stream this full is about to drop its oldest messages, so a new node skips the oldest snapshot. */
const NEARLY_FULL = 0.9;
const TRANSFER_MS = 60_000;

const BEFORE_ANYTHING: Snapshot = {
  lastId: 0,
  takenAt: 0,
  types: [],
  state: [[JOURNAL_POSITION.name, '', JSON.stringify(START_OF_STREAM), 0]],
  sources: [],
  archives: [],
};

/** Snapshots of apply's state in JetStream's object store, each named after its log and its place in the stream. */
export class Snapshots {
  readonly #nats: StreamConnection;
  #newest = { seq: 0, at: 0 };

  constructor(nats: StreamConnection) {
    this.#nats = nats;
  }

  /** The oldest snapshot after which the stream has every message, which gives a new node the most history. */
  async startingPoint(info: StreamInfo): Promise<Snapshot> {
    const { state, config } = info;
    if (state.first_seq <= 1) return BEFORE_ANYTHING;
    const bucket = await this.#bucket(info);
    const usable = (await this.#list(bucket, info)).filter(({ seq }) => seq >= state.first_seq - 1);
    const isRolling = config.max_bytes > 0 && state.bytes > config.max_bytes * NEARLY_FULL;
    const chosen = (isRolling && usable[1]) || usable[0];
    const packed = chosen && (await answerWithin(TRANSFER_MS, 'NATS', bucket.getBlob(chosen.name)));
    if (packed) return unpack(packed);
    throw new AfterlogError(
      'unavailable',
      'The stream has dropped its oldest messages, and no snapshot is recent enough. Run a node that has the log until it takes one.',
    );
  }

  /** Also removes snapshots that are older than the stream's first message. */
  async takeIfDue(store: Store): Promise<void> {
    const info = await this.#nats.info();
    const { seq } = positionIn(store);
    if (!this.#isDue(seq, info)) return;
    const packing = pack(store.snapshot());
    const bucket = await this.#bucket(info);
    await answerWithin(TRANSFER_MS, 'NATS', bucket.putBlob({ name: `${store.streamId}-${seq}` }, await packing));
    this.#newest = { seq, at: Date.now() };
    for (const old of await this.#list(bucket, info)) {
      if (old.seq < Math.min(seq, info.state.first_seq - 1)) await bucket.delete(old.name);
    }
  }

  #isDue(seq: number, { state, config }: StreamInfo): boolean {
    const shareOf = (limit: number) => (limit > 0 ? limit / PER_STREAM : Number.POSITIVE_INFINITY);
    const newBytes = ((seq - this.#newest.seq) * state.bytes) / Math.max(1, state.messages);
    const intervalMs = Math.min(this.#nats.settings.snapshotMs, shareOf(config.max_age / 1e6));
    const isOutrun = state.first_seq - 1 > this.#newest.seq || newBytes >= shareOf(config.max_bytes);
    return seq > this.#newest.seq && (isOutrun || Date.now() - this.#newest.at >= intervalMs);
  }

  async #bucket({ config }: StreamInfo): Promise<ObjectStore> {
    const { client } = await this.#nats.clients();
    return new Objm(client).create(`${config.name}-snapshots`, { replicas: config.num_replicas });
  }

  /** Oldest first. */
  async #list(bucket: ObjectStore, info: StreamInfo) {
    const prefix = `${logIdOf(info)}-`;
    return (await answerWithin(this.#nats.settings.timeoutMs, 'NATS', bucket.list()))
      .filter(({ name }) => name.startsWith(prefix))
      .map(({ name }) => ({ name, seq: Number(name.slice(prefix.length)) }))
      .sort((a, b) => a.seq - b.seq);
  }
}
