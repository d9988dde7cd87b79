import { readFileSync, writeFileSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { spawnRecorder, startCommand } from '../support/command.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, openRecorder, postJson, scratchFolder, startServer } from '../support/harness.js';
import {
  bundle,
  CLIENT,
  ipc,
  join,
  pcapFile,
  pcapngFile,
  pcapRecord,
  SERVER,
  T0,
  tcpPackets,
  u32,
  udp,
  zeros,
  zstdBlocks,
} from './build.js';
import { importCapture, pushed } from './capture-fixtures.js';
import { decode } from './decode.js';

const datagrams = (count, size = 0) =>
  Array.from({ length: count }, (_, index) => udp(CLIENT, SERVER, join(u32(index), zeros(size))));
const statusOf = async ({ call }, sessionId) => (await call('network_capture_status', { sessionId })).capture;
const start = async ({ call }, args) => (await call('network_capture_start', args)).capture.sessionId;

describe('an imported capture', () => {
  it('holds far more than 4096 packets, each at its id, also after a restart', async () => {
    const { sessionId, ...first } = await importCapture(pcapFile(datagrams(20_000, 200)));
    const { call } = await first.reopen();
    expect(await statusOf({ call }, sessionId)).toMatchObject({
      frames: 20_000,
      packets: 20_000,
      active: false,
      stopReason: 'end_of_input',
    });
    const fields = [{ name: 'index', type: 'u32', offset: 28 }];
    for (const packetId of [1, 4097, 12_345, 20_000]) {
      expect((await call('network_capture_decode', { sessionId, packetId, fields })).fields[0].value).toBe(
        packetId - 1,
      );
    }
    const page = await call('network_capture_decode', { sessionId, fields, afterId: 15_000, count: 1 });
    expect(page.rows).toMatchObject([{ packetId: 15_001, values: [15_000] }]);
  });

  it.each([
    ['gzip', gzipSync],
    ['zstd', (file) => zstdBlocks([file])],
  ])('may be wrapped in %s', async (_, wrap) => {
    expect((await importCapture(wrap(pcapngFile(datagrams(3))))).report).toMatchObject({ format: 'pcapng', events: 3 });
  });

  it('exists even without packets', async () => {
    const imported = await importCapture(pcapngFile([]));
    expect(await imported.ask('list')).toMatchObject({ packets: [], lastId: 0, hasMore: false });
  });

  it('keeps the whole packets of a cut file, and takes only the rest from the full one', async () => {
    const file = pcapFile(datagrams(5));
    const cut = await importCapture(file.subarray(0, -10));
    expect(await statusOf(cut, cut.sessionId)).toMatchObject({
      packets: 4,
      cut: expect.stringContaining(`byte ${file.length - 10}`),
    });
    const rest = await importCapture(file, cut);
    expect(await statusOf(rest, rest.sessionId)).toMatchObject({
      packets: 1,
      notes: [expect.stringContaining('first 4')],
    });
    expect((await cut.importBytes(file)).captures).toEqual([]);
  });

  it('misses no bundle that fills a hole after the file was first read', async () => {
    const [a, b, c] = tcpPackets(join(...[1, 2, 3].map((opcode) => bundle([ipc(opcode)]))), 80);
    const { importBytes, all } = await importCapture(pcapFile([a, c]));
    await importBytes(pcapFile([a, c, b]));
    expect(new Set((await all()).map(({ data }) => data.opcode))).toEqual(new Set([1, 2, 3]));
  });

  it('outlives its events in the log', async () => {
    const { sessionId, reopen } = await importCapture(pcapFile(datagrams(3)));
    const { all, call } = await reopen({ retention: { maxAgeDays: 1e-9 } });
    expect(await all()).toEqual([]);
    expect((await call('network_capture_list', { sessionId })).count).toBe(3);
  });

  it('can be pinned, within the limits', async () => {
    const first = await importCapture(
      pcapFile(datagrams(1)),
      await openRecorder({ retention: { captures: { maxCount: 1 } } }),
    );
    await first.ask('stop', { pinned: true });
    const sessionId = await start(first);
    await expect(first.call('network_capture_stop', { sessionId, pinned: true })).rejects.toMatchObject({
      code: 'does_not_fit',
    });
    await first.recorder.forOwner.captureControl.stop(sessionId);
    await eventually(async () =>
      expect((await first.call('network_capture_status')).captures).toMatchObject([
        { sessionId: first.sessionId, pinned: true },
      ]),
    );
  });

  it('is removed by its own retention', async () => {
    const first = await importCapture(
      pcapFile(datagrams(1)),
      await openRecorder({ retention: { captures: { maxCount: 1 } } }),
    );
    await first.importBytes(join(bundle([ipc(1)])));
    await expect(first.ask('list')).rejects.toThrow(/^Unknown\/replaced capture/);
    expect(await first.all()).toHaveLength(2);
  });
});

describe('a live capture', () => {
  const traffic = [
    pushed('01', { direction: 'send', opcode: 7 }),
    pushed('02', { direction: 'receive', opcode: 8 }),
    pushed('no hex'),
    pushed('03'.repeat(40), { direction: 'receive', opcode: 7 }),
    pushed('04', { direction: 'receive', opcode: 7 }),
  ];

  it('takes what its filters admit, cut to its size, and counts the rest', async () => {
    const harness = await openRecorder();
    await harness.push([traffic[4]]);
    const sessionId = await start(harness, {
      direction: 'receive',
      opcodes: [7],
      maxBytesPerPacket: 32,
      durationSeconds: 100,
    });
    await harness.push(traffic);
    const { capture } = await harness.call('network_capture_stop', { sessionId });
    await harness.push(traffic);
    expect(capture).toMatchObject({
      stopReason: 'requested',
      packets: 2,
      capturedBytes: 33,
      filteredPackets: 2,
      invalidPackets: 1,
    });
    expect((await harness.call('network_capture_list', { sessionId })).packets).toMatchObject([
      { packetId: 1, declaredLength: 40, capturedLength: 32, truncated: true },
      { packetId: 2, declaredLength: 1, truncated: false },
    ]);
  });

  it.each([
    [{ maxPackets: 3 }, 'packet_limit', 3],
    [{ byteBudget: 10 }, 'byte_limit', 2],
    [{ durationSeconds: 1 }, 'timeout', 4],
  ])('with %o ends by itself, and keeps that reason', async (limit, stopReason, packets) => {
    const harness = await openRecorder();
    const sessionId = await start(harness, limit);
    await harness.push(traffic);
    await eventually(async () => expect((await statusOf(harness, sessionId)).active).toBe(false));
    expect((await harness.call('network_capture_stop', { sessionId })).capture).toMatchObject({ stopReason, packets });
  });

  it('goes on after kill -9', async () => {
    const data = scratchFolder();
    const first = await spawnRecorder(data);
    const sessionId = await start(first, { durationSeconds: 600, maxPackets: 6 });
    await postJson(`${first.url}/v1/events`, traffic);
    await first.stop('SIGKILL');
    const second = await startServer({}, data);
    await postJson(`${second.url}/v1/events`, traffic);
    expect(await statusOf(second, sessionId)).toMatchObject({ packets: 6, stopReason: 'packet_limit' });
    expect((await second.call('network_capture_read', { sessionId, packetId: 6 })).hex).toBe('02');
  });

  it('warns at once if nothing supplies packets, and passes over imports', async () => {
    const harness = await openRecorder();
    const { warning, capture } = await harness.call('network_capture_start', { durationSeconds: 100 });
    expect(warning).toMatch(/No source.*deucalion/);
    await harness.importBytes(pcapFile(datagrams(2)));
    expect(await statusOf(harness, capture.sessionId)).toMatchObject({ packets: 0, filteredPackets: 2 });
    await harness.push(traffic);
    expect((await harness.call('network_capture_start')).warning).toBeUndefined();
  });
});

describe('a capture of the past', () => {
  it('copies the packets of its time, which then outlive the log', async () => {
    const harness = await openRecorder();
    await harness.push(
      Array.from({ length: 4000 }, (_, index) =>
        pushed('AB'.repeat(300), { opcode: index }, { timestamp: T0 + index }),
      ),
    );
    const { capture } = await harness.call('network_capture_start', {
      since: T0 + 500,
      before: T0 + 3499,
      maxPackets: 5000,
    });
    expect(capture).toMatchObject({ active: false, stopReason: 'end_of_window', packets: 3000 });
    const later = await harness.reopen({ retention: { maxAgeDays: 1e-9 } });
    await eventually(async () => expect(await later.all()).toEqual([]));
    const { sessionId } = capture;
    expect(await later.call('network_capture_read', { sessionId, packetId: 3000 })).toMatchObject({ opcode: 3499 });
    const again = await later.call('network_capture_start', { since: T0 });
    expect(again).toMatchObject({ warning: expect.stringMatching(/No packets/), capture: { historyLost: true } });
  });
});

describe('the command', () => {
  it('records a pipe as it arrives', async () => {
    const server = await startServer();
    const { data } = server;
    const [first, second] = datagrams(2);
    const { child, exited } = startCommand(['import', '-', '--live', '--data', data]);
    child.stdin.write(pcapFile([first]));
    await eventually(async () => expect(await statusOf(server)).toMatchObject({ active: true, frames: 1 }));
    const sessionId = await start(server, { durationSeconds: 100 });
    child.stdin.end(pcapRecord(second, T0));
    expect((await exited).code).toBe(0);
    expect((await server.call('network_capture_status')).captures).toMatchObject([
      { sessionId, packets: 1 },
      { active: false, frames: 2, packets: 2 },
    ]);
  });

  it('exports a capture as pcapng', async () => {
    const data = scratchFolder();
    const [input, output] = [joinPath(data, 'in.pcap'), joinPath(data, 'out.pcapng')];
    writeFileSync(input, pcapFile(datagrams(200, 30_000)));
    const { captures } = JSON.parse((await runInProcess(['import', input, '--json', '--data', data])).stdout);
    await runInProcess(['export', '--capture', captures[0], '--output', output, '--data', data]);
    const [written, original] = await Promise.all([output, input].map((path) => decode(readFileSync(path))));
    expect(written.info.format).toBe('pcapng');
    expect(written.events).toEqual(original.events);
  });
});
