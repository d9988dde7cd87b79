import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { importCapture } from '../packets/capture-fixtures.js';
import { corpusPath } from '../support/corpus.js';

const file = (name) => readFileSync(corpusPath('framing', name));

it("finds MQTT's messages, and counts them as tshark does", async () => {
  const { ask, call, sessionId } = await importCapture(file('mqtt.pcap'));
  const [best] = (await ask('discover', { port: 17_501 })).framings;
  expect(best).toMatchObject({ lengthOffset: 1, lengthType: 'varint', opcodeOffset: 0, messages: 153 });
  await call('network_protocol_save', { name: 'mqtt', ...best });
  const sql = 'SELECT opcode, count(*) FROM packets GROUP BY 1 HAVING count(*) > 30 ORDER BY 1';
  expect((await call('query_sql', { sessionId, framing: 'mqtt', sql })).rows).toEqual([
    [0x32, 36],
    [0x33, 38],
    [0x40, 70],
  ]);
});

it('leads from split messages and their events to a table of low HP in three calls', async () => {
  const { ask, call, importBytes } = await importCapture(file('split-messages.pcap'));
  await importBytes(file('split-messages.ndjson'));
  const { framings, fields } = await ask('discover', { port: 7777, types: ['target_hp'], field: 'hp' });
  expect([framings[0], fields[0]]).toMatchObject([{ messages: 599 }, { opcode: 34, offset: 10, type: 'u16' }]);
  const [{ opcode, offset, type }] = fields;
  const messages = [{ opcode, name: 'Hp', fields: [{ name: 'hp', offset, type }] }];
  await call('network_protocol_save', { name: 'game', ...framings[0], messages });
  const { rows } = await ask('decode', { framing: 'game', layout: 'Hp', where: ['hp < 500'] });
  expect(rows.map(({ values }) => values[0])).toEqual([480, 350, 220]);
});
