import { getHeapStatistics } from 'node:v8';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { ZstdCodec } from 'zstd-codec';
import { AfterlogError } from '../../../src/common/errors.js';
import {
  bundle,
  CLIENT,
  cfcapFile,
  ffxivmonFile,
  ipc,
  join,
  pcapFile,
  pcapngFile,
  SERVER,
  T0,
  tcp,
  udp,
} from '../../packets/build.js';
import { decode, formatOf } from '../../packets/decode.js';

const zstd = await new Promise((resolve) => ZstdCodec.run((codec) => resolve(new codec.Simple())));

const bundles = (segments) => segments.map((segment, index) => bundle([segment], { compression: index % 2 }));

/** A frame for each segment: over TCP, over UDP, or as some other game's bytes. */
function frames(segments) {
  let sequence = 0;
  return bundles(segments).map((bytes, index) => {
    if (index % 3 > 0) return udp(SERVER, CLIENT, bytes.subarray(index % 3 === 1 ? 0 : 20));
    sequence += bytes.length;
    return tcp(SERVER, CLIENT, sequence - bytes.length, bytes);
  });
}

const cfcap = (segments, options) =>
  cfcapFile(
    bundles(segments).map((bytes) => ({ bytes })),
    options,
  );

/** Each writes a record a segment. `tailBytes` is what follows the last record. */
const WRITERS = [
  { name: 'pcap', write: (segments) => pcapFile(frames(segments)), tailBytes: 0 },
  { name: 'pcapng', write: (segments) => pcapngFile(frames(segments), true), tailBytes: 0 },
  { name: 'bundles', write: (segments) => join(...bundles(segments)), tailBytes: 0 },
  { name: 'cfcap', write: cfcap, tailBytes: 46 },
  {
    name: 'compressed cfcap',
    write: (segments) => cfcap(segments, { compress: (messages) => Buffer.from(zstd.compress(join(...messages))) }),
  },
  { name: 'deflated cfcap', write: (segments) => cfcap(segments, { deflate: true, piped: true }) },
  {
    name: 'FFXIVMon',
    write: (segments) => ffxivmonFile(segments.map((bytes) => ({ Data: bytes.toString('hex'), HeaderEpoch: T0 }))),
    tailBytes: '\n</Packets></Capture>'.length,
  },
];

const segment = fc
  .tuple(fc.nat(1023), fc.uint8Array({ maxLength: 60 }))
  .map(([opcode, payload]) => ipc(opcode, payload));
const someSegments = fc.array(segment, { minLength: 1, maxLength: 7 });
const edits = fc.array(
  fc.record({
    at: fc.noBias(fc.nat()),
    removed: fc.constantFrom(0, 1, 1, 4, 4),
    bytes: fc.oneof(
      fc.uint8Array({ minLength: 1, maxLength: 1 }),
      fc.constantFrom([], [0, 0, 0, 0], [255, 255, 255, 255], [255, 255, 255, 127]),
    ),
  }),
  { minLength: 1, maxLength: 4 },
);

const mutate = (file, { at, removed, bytes }) =>
  join(file.subarray(0, at % file.length), bytes, file.subarray((at % file.length) + removed));

describe.each(WRITERS)('$name', ({ write }) => {
  it('gives the same events however the bytes are cut into pieces', async () => {
    await fc.assert(
      fc.asyncProperty(someSegments, fc.integer({ min: 1, max: 50 }), async (segments, pieceBytes) => {
        const whole = await decode(write(segments));
        expect([whole.packets.length, whole.error, whole.info.cut]).toEqual([segments.length, undefined, undefined]);
        expect((await decode(write(segments), { pieceBytes })).events).toEqual(whole.events);
      }),
      { seed: 1, numRuns: 30 },
    );
  });

  it('survives changed bytes with a clear error or none, and takes little memory', async () => {
    await fc.assert(
      fc.asyncProperty(someSegments, edits, async (segments, changes) => {
        const file = write(segments);
        const before = getHeapStatistics().external_memory;
        const { events, info, error } = await decode(changes.reduce(mutate, file), { format: formatOf(file) });
        expect(getHeapStatistics().external_memory - before).toBeLessThan(70_000_000);
        if (error) expect(error).toBeInstanceOf(AfterlogError);
        expect(info.packets).toBe(events.length);
      }),
      { seed: 2, numRuns: 600 },
    );
  });
});

it.each(WRITERS.filter(({ tailBytes }) => tailBytes !== undefined))(
  'a cut $name file keeps its whole packets and says where it ended',
  async ({ write, tailBytes }) => {
    await fc.assert(
      fc.asyncProperty(someSegments, fc.noBias(fc.nat()), async (segments, position) => {
        const file = write(segments);
        const recordEnds = Array.from(
          { length: segments.length + 1 },
          (_, count) => write(segments.slice(0, count)).length - tailBytes,
        );
        const length = Math.max(1, position % (file.length - tailBytes));
        const { packets, info, problems, error } = await decode(file.subarray(0, length), { format: formatOf(file) });
        const whole = recordEnds.slice(1).filter((end) => end <= length).length;
        expect(error).toBeUndefined();
        expect(packets).toEqual((await decode(file)).packets.slice(0, whole));
        // Between two blocks or records, a cut cannot be told from an end.
        if (tailBytes === 0 && (recordEnds.includes(length) || length === 28)) return;
        expect(info.cut).toContain(`ends at byte ${length}`);
        expect(problems).toHaveLength(1);
      }),
      { seed: 3, numRuns: 150 },
    );
  },
);
