import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { chatChannel } from '../../src/events/games/ffxiv-chat.js';
import { runInProcess } from '../support/command-in-process.js';
import { openRecorder, readAll, startServer } from '../support/harness.js';
import { asAgent, fightAround, reconfigure, releasedDirectory } from './support.js';

const chat = (data, envelope) => ({ type: 'chat', data, ...envelope });
const saying = (message) => (event) => ({ ...event, data: { ...event.data, message, raw: `line ${message}` } });

const PRIVATE = [
  ...['Tell', ' TELL ', 'TellIncoming', 'tell_outgoing', 'XivChatType.TellIncoming', 12, '13', 0x080d, '000D', '0x0c']
    .concat(['GmTell', 0x50, 'whisper', 'WHISPER_INFORM', 'CHAT_MSG_BN_WHISPER', 'DM', 'private', 'Direct Message'])
    .concat(['/w', 'msg_command_incoming', ['say', 'tell']])
    .map((channel) => chat({ channel })),
  ...['chatType', 'ChatType', 'chat_type', 'Channel', 'channelName', 'type'].map((field) => chat({ [field]: 13 })),
  chat({ channel: 'say', chatType: 'TellIncoming' }),
  chat({ whisper: ['Ann'] }),
  ...['isWhisper', 'isPrivate', 'is_private', 'IsTell'].map((flag) => chat({ [flag]: true })),
  ...[{ name: 'tell' }, { id: 13 }, { name: 'Ann', type: 'DM' }].map((channel) => chat({ channel })),
  chat({ channel: 'say', private: true }),
  ...['log', 'combat', 'state', 'data', 'recorder'].map((kind) => chat({ channel: 12 }, { kind })),
  ...['log', 'push', 'note'].flatMap((type) => [chat({ channel: 'tell' }, { type }), chat({ chatType: 13 }, { type })]),
  chat({ channel: 13 }, { type: 'ChatMessage' }),
  chat({ channel: 'tell' }, { type: 'roll', kind: 'chat' }),
  ...['whisper', 'tell', 'whisper_received', 'PrivateMessage'].map((type) => ({ type })),
  { type: 'dm', kind: 'chat' },
].map(saying('marmalade'));

const PUBLIC = [
  ...['party', 14, 'intelligence', 'Telluride', null].map((channel) => chat({ channel })),
  chat({ channel: 'say', whisper: [], private: false }),
  chat({ channel: { name: 'party' }, isWhisper: false }),
  { type: 'note', data: { channel: 12 } },
  { type: 'visit', data: { channel: 'direct', private: true, type: 13 } },
  { type: 'cast', data: { channel: 12 } },
  { type: 'tell_story' },
  { type: 'pm' },
  { type: 'msg', kind: 'chat' },
].map(saying('public'));

const countOf = (word, text) => text.split('\n').filter((line) => line.includes(word)).length;

/** Every way to get a fight's events, as one line an event. */
async function readingsOfFight(server) {
  const [{ id }] = (await server.call('combat_recording_list')).encounters;
  const readings = [(await runInProcess(['export', '--encounter', id, '--data', server.data])).stdout];
  for (const call of [server.call, asAgent(server)]) {
    const { events } = await call('combat_recording_read', { count: 500, maxBytes: 1 << 20 });
    readings.push(events.map((event) => JSON.stringify(event)).join('\n'));
    for (const raw of [false, true])
      readings.push(readFileSync((await call('combat_recording_export', { raw })).path, 'utf8'));
  }
  return readings.map((text) => ({ private: countOf('marmalade', text), public: countOf('public', text) }));
}

describe('a private message, however it is marked,', () => {
  it('is hidden from agents and their counts, and kept for the owner', async () => {
    const server = await startServer();
    await server.push([...PRIVATE, ...PUBLIC]);
    const call = asAgent(server);
    for (const _ of ['raw rows', 'sealed']) {
      expect((await readAll(call)).map(({ data }) => data)).toEqual(PUBLIC.map(({ data }) => data));
      expect((await call('events_stats', { groupBy: ['message'] })).groups).toMatchObject([{ count: PUBLIC.length }]);
      expect((await call('recorder_status')).events).toBe(PUBLIC.length);
      await server.recorder.upkeep.settle();
    }
    expect(await server.all({ contains: 'marmalade' })).toHaveLength(PRIVATE.length);
  });

  it('is not put in a fight, even if agents may see it', async () => {
    const server = await startServer({ permissions: { hiddenChannels: [] } });
    await server.push(fightAround([...PRIVATE, ...PUBLIC]));
    expect(await readAll(asAgent(server), { contains: 'marmalade' })).toHaveLength(PRIVATE.length);
    expect(await readingsOfFight(server)).toEqual(Array(7).fill({ private: 0, public: PUBLIC.length }));
    expect((await server.call('events_delete', { contains: 'marmalade' })).deletedFromArchives).toBe(0);
  });

  it('is left out of a fight that release 0.1.0 stored it in, and can be deleted from there', async () => {
    const server = await startServer({ permissions: { hiddenChannels: [] } }, releasedDirectory());
    expect(await readingsOfFight(server)).toEqual(Array(7).fill({ private: 0, public: 1 }));
    expect((await server.call('events_delete', { contains: 'marmalade' })).deletedFromArchives).toBe(7);
  });
});

describe('hiddenChannels', () => {
  it.each([
    [['FreeCompany', 'free_company', 'Free Company', 'free-company', 'FC', 24, '24', '0x18'], 'say'],
    [['Ls1', 'linkshell1', 'Linkshell 1', 16], 'Ls2'],
    [['CrossLinkShell2', 'cross_linkshell2', 'CWLS2', 101], 'Ls2'],
    [['TellIncoming', 'tell', 'whisper', 12], 'say'],
    [['Trade Chat', 'trade_chat', 'TradeChat'], 'trade'],
  ])('hides each of %j by any other', async (spellings, other) => {
    const server = await startServer();
    await server.push([...spellings, other].map((channel) => chat({ channel })));
    for (const spelling of spellings) {
      reconfigure(server, { permissions: { hiddenChannels: [spelling] } });
      expect((await asAgent(server)('get_chat_log')).lines, spelling).toMatchObject([{ channel: other }]);
    }
  });

  it('takes every chatType that get_chat_log prints, without a warning', async () => {
    const server = await startServer();
    await server.push(Array.from({ length: 128 }, (_, code) => chat({ channel: chatChannel(code).channel })));
    const { lines } = await server.call('get_chat_log', { count: 128, maxBytes: 1 << 20 });
    reconfigure(server, { permissions: { hiddenChannels: lines.map(({ chatType }) => chatType) } });
    expect([await readAll(asAgent(server)), server.warnings]).toEqual([[], []]);
  });

  it('hides all eight linkshells by their common name', async () => {
    const server = await startServer({ permissions: { hiddenChannels: ['linkshell'] } });
    await server.push(['Ls1', 'linkshell8', 'cwls1'].map((channel) => chat({ channel })));
    expect(await readAll(asAgent(server))).toMatchObject([{ data: { channel: 'cwls1' } }]);
  });

  it('warns once of an unknown name, at the start or when it is added', async () => {
    const opened = await openRecorder();
    for (const requestLog of [true, false])
      reconfigure(opened, { requestLog, permissions: { hiddenChannels: ['tell', 'FreeCompnay'] } });
    expect(opened.warnings).toEqual([expect.stringMatching(/hiddenChannels.*"freecompnay"/)]);
    expect((await opened.reopen()).warnings).toEqual(opened.warnings);
  });
});
