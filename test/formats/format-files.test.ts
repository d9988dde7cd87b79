import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { actLine } from '../support/act-lines.js';
import { connectMcp, openRecorder, startServer } from '../support/harness.js';

const FORMAT = {
  patterns: '^<(?<time>[\\d.]+)> (?<message>.*)',
  timeFormat: 'elapsed',
  rules: [
    { name: 'hit', type: 'damage', match: '^(?<sourceName>\\w+) hits (?<targetName>\\w+): (?<amount>\\d+)' },
    { type: 'chat', match: '^(?<sender>\\w+) whispers (?<message>.*)', set: { channel: 'tell' } },
    { type: 'death', match: '^(?<targetName>\\w+) dies' },
  ],
  samples: ['<1.5> ready'],
};
const LOG = 'Boot 1\n<1.0> Ash hits Rat: 7\n<2.5> Ash hits Rat: 5\n<3> Ash whispers secret\n<4> Saved\n  in 3 ms\n';

function save(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), content.constructor === Object ? JSON.stringify(content) : content);
  }
}

describe('a format file', () => {
  it('is used beside broken ones, each of which is named with its fault', async () => {
    const { data, importBytes } = await openRecorder();
    const broken = {
      'a.json': ['{"patterns": "\\d"}', /not JSON.*backslash/],
      'act.json': [FORMAT, /built-in format has this name/],
      'b.json': [{ ...FORMAT, patterns: '(' }, /patterns\[0\]: Cannot use/],
      'c.json': [{ ...FORMAT, samples: ['ready'] }, /samples\[0\]: no pattern matches "ready"/],
      'd.json': [
        { ...FORMAT, samples: [{ text: '<1> A hits B: 2', data: { amount: 3 } }] },
        /amount is 2 instead of 3/,
      ],
      'e.json': [{ ...FORMAT, timeFormat: 'HH:mm' }, /"1.5" fit no timeFormat/],
      'f.json': [{ ...FORMAT, rule: [] }, /Unrecognized key: "rule"/],
      'g.json': [{ ...FORMAT, rules: [{ type: 'a', match: 'a', set: { b: '{c}' } }] }, /rules\[0\]: .*named "c"/],
      'h.json': [Buffer.from('\uFEFF{}', 'utf16le'), /not UTF-8/],
      'j.json': [{ ...FORMAT, timeFormat: 'MMM dd hh:MM' }, /"MM" gives the month a second time/],
      'k.json': ['// Rats\n{}', /JSON has no comments/],
      'i.json.txt': [FORMAT, /take .txt off/],
    };
    const files = Object.fromEntries(Object.entries(broken).map(([name, [content]]) => [name, content]));
    save(join(data, 'formats'), { ...files, 'Rats.json': `\uFEFF${JSON.stringify(FORMAT)}` });
    const { format, notes, encounters } = await importBytes(LOG);
    expect([format, encounters.length]).toEqual(['rats', 1]);
    for (const [name, [, fault]] of Object.entries(broken)) {
      expect(notes.find((note) => note.includes(` ${name} `))).toMatch(fault);
    }
    await expect(importBytes(LOG, { format: 'c' })).rejects.toThrow(/no format "c".*rats.*c.json is not used/);
  });

  it("makes typed events of JSON's fields", async () => {
    const { importBytes, all } = await openRecorder();
    const rules = [{ match: { ev: '^hit$' }, type: 'damage', set: { targetName: '{to.name}', amount: '{dmg}' } }];
    const line = '{"ev":"hit","dmg":12,"to":{"name":"Rat"}}';
    await importBytes(`[${line}]`, { format: JSON.stringify({ syntax: 'json', rules, samples: [line] }) });
    expect(await all({ types: ['damage'] })).toMatchObject([
      { subject: 'Rat', data: { amount: 12, targetName: 'Rat' } },
    ]);
  });

  it('cannot stall the recorder with a pattern', async () => {
    const { importBytes } = await openRecorder();
    const format = JSON.stringify({ patterns: '^(?<message>(?:a+)+)$', samples: ['a'] });
    expect(await importBytes(`${'a'.repeat(200)}!\n`, { format })).toMatchObject({ events: 1 });
  });
});

describe("an agent's dry run", () => {
  async function agentWith(files) {
    const server = await startServer();
    save(join(server.data, 'inbox'), files);
    return { ...server, agent: (await connectMcp(server.url)).call };
  }

  it('shows what a draft makes of a file, without what is hidden, and stores nothing', async () => {
    const { agent, all } = await agentWith({ 'rats.log': LOG });
    const report = await agent('archive_import', { path: 'rats.log', dryRun: true, draft: FORMAT });
    expect(report).toMatchObject({
      eventCounts: { log: 2, damage: 2 },
      ruleCounts: { hit: 2, chat: 0, death: 0 },
      samples: [{ type: 'log' }, { type: 'damage', data: { sourceName: 'Ash', amount: 7 } }],
      otherMessages: ['Boot 1', 'Saved'],
      unmatched: { lines: 2, examples: ['Boot 1', '  in 3 ms'] },
      fights: [{ durationMs: 1500 }],
    });
    expect(JSON.stringify(report)).not.toContain('secret');
    expect(await all()).toEqual([]);
    const faulty = { path: 'rats.log', dryRun: true, draft: { ...FORMAT, timeFormat: 'Q' } };
    await expect(agent('archive_import', faulty)).rejects.toThrow(/timeFormat: "Q" is unknown/);
  });

  it('names fields that the analyses would pass over, and fights with no enemy', async () => {
    const { agent } = await agentWith({ 'a.log': '<1> A hits B: 1.5k\n  at a.lua:1\n<2> A heals B\n<3> won\n' });
    const rules = [
      { type: 'damage', oneLine: false, match: '^(?<sourceName>.) hits (?<targetName>.): (?<amount>.+)' },
      { type: 'heal', match: 'heals (?<targetName>.)' },
      { type: 'combat_end', match: 'won', set: { outcome: 'victory' } },
    ];
    const draft = { ...FORMAT, rules, samples: undefined };
    const { notes, unmatched } = await agent('archive_import', { path: 'a.log', dryRun: true, draft });
    for (const note of [/amount "1.5k", which is not a number/, /"heal" gives no amount/, /"victory"/, /1 of 1 fights/])
      expect(notes).toContainEqual(expect.stringMatching(note));
    expect(unmatched.lines).toBe(0);
  });

  it('cannot read hidden chat by choosing another format', async () => {
    const files = { 'act.log': `${actLine(0, 0, '000D', 'Ash', 'secret')}\n`, 'mod.log': '[Info   :Mod] ready\n' };
    const { agent, call } = await agentWith(files);
    for (const dryRun of [true, false]) {
      await expect(agent('archive_import', { path: 'act.log', format: 'text', dryRun })).rejects.toMatchObject({
        code: 'forbidden',
      });
    }
    expect(await agent('archive_import', { path: 'mod.log', format: 'text' })).toMatchObject({ format: 'text' });
    expect(await call('archive_import', { path: 'act.log', format: 'text' })).toMatchObject({ format: 'text' });
  });
});
