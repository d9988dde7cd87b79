import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runOwnerAction } from '../../src/tools/owner-actions.js';
import { openRecorder } from '../support/harness.js';
import { pushed, saveTable } from './capture-fixtures.js';

const byteAt = (name, offset) => ({ name, type: 'u8', offset });

/** Two packets with the opcodes 1 and 2, which are also the messages of the protocol `game`. */
async function open(files = {}) {
  const { recorder, call, push, data } = await openRecorder();
  saveTable(data, { ContainerInfo: 2 });
  const folder = join(data, 'layouts');
  mkdirSync(folder);
  for (const [name, json] of Object.entries(files)) writeFileSync(join(folder, name), JSON.stringify(json));
  await push([1, 2].map((opcode) => pushed(`0F0${opcode}0A14${'00'.repeat(12)}`, { opcode, direction: 'receive' })));
  const { sessionId } = (await call('network_capture_start', { since: '1m' })).capture;
  const messages = [{ opcode: 1, name: 'Hull', fields: [{ ...byteAt('hull', 2), divisor: 10 }] }];
  await call('network_protocol_save', { name: 'game', lengthType: 'u8', opcodeType: 'u8', messages });
  async function valuesOf(packetId, framing) {
    const { fields } = await call('network_capture_parse', { sessionId, packetId, framing });
    return Object.fromEntries(fields.map((row) => [row.name, row.enumNames?.[0] ?? row.displayValue ?? row.value]));
  }
  return { call, data, folder, valuesOf, act: async (name, args) => runOwnerAction(name, args, { recorder }) };
}

describe("saving fields in a protocol's layout", () => {
  const hull = { framing: 'game', name: 'Hull' };

  it('keeps the saved fields, and replaces one only when told to', async () => {
    const { act, valuesOf } = await open();
    await act('addLayoutFields', { ...hull, fields: [byteAt('mast', 3)] });
    const fields = [byteAt('hull', 3), byteAt('sail', 4)];
    await expect(act('addLayoutFields', { ...hull, fields })).rejects.toThrow('"Hull" already has "hull"');
    expect(await valuesOf(1, 'game')).toEqual({ hull: 1, mast: 20 });
    await act('addLayoutFields', { ...hull, fields, replace: ['hull'] });
    expect(await valuesOf(1, 'game')).toEqual({ hull: 20, mast: 20, sail: 0 });
  });

  it.each([
    ['hull', 2, 'already a layout "Hull"'],
    ['Other', 1, 'already has the layout "Hull"'],
    ['../Other', 2, 'must be up to 64 letters'],
  ])('refuses a new layout %s for opcode %d', async (name, opcode, message) => {
    const { act, valuesOf } = await open();
    const layout = { framing: 'game', name, kind: { opcode, direction: 'receive' }, fields: [byteAt('x', 3)] };
    await expect(act('addLayout', layout)).rejects.toThrow(message);
    expect([await valuesOf(1, 'game'), await valuesOf(2, 'game')]).toEqual([{ hull: 1 }, {}]);
  });

  it('removes fields down to the last, and then takes new ones', async () => {
    const { act, valuesOf } = await open();
    await act('addLayoutFields', { ...hull, fields: [{ ...byteAt('mast', 0), after: 'hull' }] });
    await expect(act('removeLayoutField', { ...hull, field: 'hull' })).rejects.toThrow('"mast" is after "hull"');
    await act('removeLayoutField', { ...hull, field: 'mast' });
    expect(await valuesOf(1, 'game')).toEqual({ hull: 1 });
    await act('removeLayoutField', { ...hull, field: 'hull' });
    expect(await valuesOf(1, 'game')).toEqual({});
    await act('addLayout', { ...hull, kind: { opcode: 1, direction: 'receive' }, fields: [byteAt('sail', 3)] });
    expect(await valuesOf(1, 'game')).toEqual({ sail: 20 });
  });

  it('gives the fields to a message that had only a name', async () => {
    const { act, call, valuesOf } = await open();
    await call('network_protocol_save', { name: 'game', messages: [{ opcode: 2, name: 'Wind' }] });
    const kind = { opcode: 2, direction: 'receive' };
    await act('addLayout', { framing: 'game', name: 'Wind', kind, fields: [byteAt('knots', 3)] });
    expect(await valuesOf(2, 'game')).toEqual({ knots: 20 });
    const { entries } = await call('network_opcode_lookup', { framing: 'game', opcodes: [2], direction: 'receive' });
    expect(entries[0].opcodeNames).toEqual(['Wind']);
  });

  it('keeps the layouts when the framing is replaced, which it is only when told to', async () => {
    const { act, data } = await open();
    const saved = () => JSON.parse(readFileSync(join(data, 'protocols', 'game.json'), 'utf8'));
    const before = saved();
    const change = { name: 'GAME', framing: { datagram: true } };
    await expect(act('saveFraming', change)).rejects.toThrow('already a protocol');
    expect(saved()).toEqual(before);
    await act('saveFraming', { ...change, replace: true });
    expect(saved()).toEqual({ name: 'game', datagram: true, messages: before.messages });
  });
});

describe('saving fields without a protocol', () => {
  it('makes a file, and overwrites none of the same name', async () => {
    const { act, folder, valuesOf } = await open({ 'Boat.json': 'not a layout' });
    await act('addLayout', { name: 'Boat', kind: { opcode: 1 }, fields: [byteAt('x', 2)] });
    await Promise.all(['y', 'z'].map((name) => act('addLayoutFields', { name: 'Boat', fields: [byteAt(name, 3)] })));
    expect(await valuesOf(1)).toEqual({ x: 10, y: 20, z: 20 });
    expect(readFileSync(join(folder, 'Boat.json'), 'utf8')).toBe('"not a layout"');
  });

  it('leaves the rest of a file alone, even a layout with the same structure', async () => {
    const both = {
      enums: [{ name: 'Side', values: { 10: 'Port' } }],
      fields: [{ ...byteAt('side', 2), format: { enum: 'Side' }, comment: 'checked' }],
    };
    const packets = [1, 2].map((opcode) => ({ name: `Boat${opcode}`, opcode, structure: 'both' }));
    const file = { formatVersion: 1, source: { author: 'me' }, packets, structures: { both } };
    const { act, folder, valuesOf } = await open({ 'mine.json': file });
    await act('addLayoutFields', { name: 'Boat1', fields: [byteAt('y', 3)] });
    expect([await valuesOf(1), await valuesOf(2)]).toEqual([{ side: 'Port', y: 20 }, { side: 'Port' }]);
    const saved = JSON.parse(readFileSync(join(folder, 'mine.json'), 'utf8'));
    expect(saved).toMatchObject({ source: file.source, structures: { both } });
  });

  it('adds to a copy of a shipped layout, and lets no new one hide it', async () => {
    const { act, valuesOf } = await open();
    const [shipped, fields] = [await valuesOf(2), [byteAt('mine', 3)]];
    const kind = { opcode: 2, opcodeName: 'ContainerInfo', direction: 'receive' };
    await expect(act('addLayout', { name: 'Mine', kind, fields })).rejects.toThrow('has the layout "ContainerInfo"');
    await act('addLayoutFields', { name: 'ContainerInfo', fields });
    expect(await valuesOf(2)).toEqual({ ...shipped, mine: 20 });
  });

  it.each([
    [[byteAt('x', 0), byteAt('x', 1)], 'two have the same name'],
    [[{ ...byteAt('x', 0), after: 'nothing' }], 'no field of that name'],
  ])('writes nothing for %j', async (fields, message) => {
    const { act, folder } = await open();
    await expect(act('addLayout', { name: 'Boat', kind: { opcode: 1 }, fields })).rejects.toThrow(message);
    expect(readdirSync(folder)).toEqual([]);
  });
});
