import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join as joinPath } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { bundle, cfcapFile, ipc, join, u16, u32, zeros } from './build.js';
import { importCapture, opcodeTable, pushed, saveTable } from './capture-fixtures.js';

const names = ({ entries }) => entries.map(({ direction, opcodeName }) => `${direction} ${opcodeName}`);

describe('network_opcode_lookup', () => {
  it('says how to get a table, and takes one up without a restart', async () => {
    const { call, data } = await openRecorder();
    expect(await call('network_opcode_lookup')).toMatchObject({
      mapping: { available: false },
      note: expect.stringContaining('opcodes.json'),
    });
    saveTable(data, { Tick: 9, Spawn: 1, Twin: 4, Other: 4 }, { Jump: 1 });
    const lookUp = (args) => call('network_opcode_lookup', args);
    expect(names(await lookUp({ opcodes: [9, 1] }))).toEqual([
      'send null',
      'send Jump',
      'receive Tick',
      'receive Spawn',
    ]);
    expect(names(await lookUp({ channel: 'chat' }))).toEqual(['receive Whisper']);
    expect((await lookUp({ contains: 'TWIN' })).entries).toMatchObject([
      { opcodeName: null, opcodeMappingStatus: 'ambiguous' },
    ]);
    expect(await lookUp({ region: 'Mars' })).toMatchObject({
      mapping: { available: false, regions: ['CN'] },
      total: 0,
    });
  });

  it('keeps the last good table when the file goes bad', async () => {
    const { call, data } = await openRecorder();
    saveTable(data, { Tick: 9 });
    await call('network_opcode_lookup');
    writeFileSync(joinPath(data, 'opcodes.json'), '[{"region":');
    expect(await call('network_opcode_lookup')).toMatchObject({
      note: expect.stringContaining('Not an opcode table'),
      total: 1,
    });
  });
});

describe('network_opcode_refresh', () => {
  async function withTableServer() {
    const upstream = { answer: (response) => response.end(opcodeTable({ Old: 1 })) };
    const server = createServer((_, response) => upstream.answer(response)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const harness = await openRecorder({
      packets: { opcodesUrl: `http://127.0.0.1:${server.address().port}/table.json` },
    });
    await harness.call('network_opcode_refresh');
    return { upstream, harness };
  }

  it('renames nothing in an earlier capture, also after a restart', async () => {
    const { upstream, harness } = await withTableServer();
    const { sessionId } = await importCapture(cfcapFile([{ bytes: bundle([ipc(1)]) }]), harness);
    expect(await harness.call('network_opcode_refresh')).toMatchObject({ applied: false });
    upstream.answer = (response) => response.end(opcodeTable({ New: 1 }));
    expect(await harness.call('network_opcode_refresh')).toMatchObject({
      applied: true,
      catalog: { origin: 'network' },
    });
    const { call } = await harness.reopen();
    expect(names(await call('network_opcode_lookup'))).toEqual(['receive New']);
    expect((await call('network_capture_list', { sessionId })).packets[0].opcodeName).toBe('Old');
  });

  it.each([
    ['an error', (response) => response.writeHead(500).end(), /500/],
    ['a redirect', (response) => response.writeHead(302, { location: '/table.json' }).end(), /redirects/],
    ['a web page', (response) => response.end('<html>'), /Not an opcode table/],
    ['an opcode out of range', (response) => response.end(opcodeTable({ Big: 70_000 })), /opcode/],
    ['a body that never ends', (response) => response.write(zeros(3_000_000)), /1 MiB/],
  ])('keeps the old table after %s', async (_, answer, reason) => {
    const { upstream, harness } = await withTableServer();
    upstream.answer = answer;
    await expect(harness.call('network_opcode_refresh')).rejects.toMatchObject({
      code: 'upstream_failed',
      message: expect.stringMatching(reason),
    });
    expect(names(await harness.call('network_opcode_lookup'))).toEqual(['receive Old']);
  });
});

describe('layouts', () => {
  const container = { bytes: bundle([ipc(5, join(u32(3), u32(12), u16(2000))), ipc(6), ipc(7)]) };
  const values = ({ fields }) => Object.fromEntries(fields.map(({ name, value }) => [name, value]));

  async function named() {
    const harness = await openRecorder();
    saveTable(harness.data, { ContainerInfo: 5, Mystery: 6 });
    return importCapture(cfcapFile([container]), harness);
  }

  it("are chosen by the opcode's name, or say why not", async () => {
    const { ask } = await named();
    const parsed = await ask('parse', { packetId: 1 });
    expect(parsed).toMatchObject({ status: 'decoded_unverified', selection: 'opcode_name_alias', payloadOffset: 32 });
    expect(values(parsed)).toEqual({ sequence: 3, itemCount: 12, container: 2000 });
    expect(await ask('parse', { packetId: 2 })).toMatchObject({ status: 'schema_unavailable', fields: [] });
    expect(await ask('parse', { packetId: 3 })).toMatchObject({ status: 'opcode_name_unavailable' });
    expect(await ask('parse', { packetId: 3, schemaName: 'ItemInfo' })).toMatchObject({ status: 'short_payload' });
    await expect(ask('parse', { packetId: 1, schemaName: 'Nothing' })).rejects.toMatchObject({ code: 'not_found' });
  });

  it("in the user's folder count at once and override shipped ones, though a file beside them is broken", async () => {
    const { ask, call, data } = await named();
    const save = (file, text) => writeFileSync(joinPath(data, 'layouts', file), text);
    mkdirSync(joinPath(data, 'layouts'));
    save('broken.json', '{');
    for (const name of ['bag', 'satchel']) {
      save(
        'mine.json',
        `\ufeff${JSON.stringify({ name: 'ContainerInfo', fields: [{ name, type: 'uint', offset: 8, length: 2 }] })}`,
      );
      expect(values(await ask('parse', { packetId: 1 }))).toEqual({ [name]: 2000 });
    }
    expect(await call('network_packet_schema', { contains: 'container' })).toMatchObject({
      total: 1,
      catalog: { errors: [expect.stringContaining('broken.json')] },
    });
  });

  it('are shown a page of fields at a time', async () => {
    const { call } = await openRecorder();
    const page = await call('network_packet_schema', { name: 'ItemInfo', cursor: 4, count: 1 });
    expect(page).toMatchObject({
      total: 6,
      nextCursor: 5,
      packet: { minimumPayloadLength: 36 },
      definition: { fields: [{ name: 'itemId' }] },
    });
  });

  it('name their structures when asked for one that they lack', async () => {
    const { call } = await openRecorder();
    const layout = { name: 'Boat', fields: [] };
    await expect(call('network_packet_schema', { layout, name: 'Boat', structureId: 'x' })).rejects.toThrow(
      /It has "root"/,
    );
  });

  it('work inline on bytes pushed as DalamudMCP shows them', async () => {
    const { call, push } = await openRecorder();
    await push([pushed(`1400BD00${'00'.repeat(12)}2A00`, { layout: 'zone_received_ipc_header16' })]);
    const { sessionId } = (await call('network_capture_start', { since: '1m' })).capture;
    const layout = { fields: [{ name: 'answer', type: 'uint', offset: 0, length: 2 }] };
    const parsed = await call('network_capture_parse', { sessionId, packetId: 1, layout });
    expect([parsed.packet.opcodeHex, values(parsed)]).toEqual(['0x00BD', { answer: 42 }]);
  });
});
