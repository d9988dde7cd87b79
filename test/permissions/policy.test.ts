import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { TOOLS } from '../../src/tools/catalog.js';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, scratchFolder, startServer } from '../support/harness.js';
import { openSocket } from '../support/socket.js';
import { asAgent, asOwner, reconfigure, startConfigured, TRANSPORTS } from './support.js';

const MUTATING = ['combat_recording_configure', 'network_opcode_refresh', 'events_delete'];
const CHANGING = [
  ...MUTATING,
  'events_mark',
  'events_subscribe',
  'events_unsubscribe',
  'configure_event_collection',
  'plugin_data_subscribe',
  'plugin_data_poll',
  'plugin_data_unsubscribe',
  'combat_recording_export',
  'network_capture_start',
  'network_capture_stop',
  'network_protocol_save',
  'archive_import',
];
const MODULES = ['events', 'push', 'combat', 'packets', 'recorder'];

const everyModule = (rule) => Object.fromEntries(MODULES.map((module) => [module, rule]));
const everyTool = (decision) =>
  Object.fromEntries(TOOLS.filter(({ name }) => name !== 'events_delete').map(({ name }) => [name, decision]));
const allowed = (name) => (name === 'events_delete' ? 'asked' : 'ran');

/** The permissions, and what a call of each tool then meets. */
const POLICIES = [
  ['the default', undefined, (name) => (MUTATING.includes(name) ? 'unlisted' : 'ran')],
  ['allow', { modules: everyModule('allow') }, allowed],
  ['ask', { modules: everyModule('ask') }, () => 'asked'],
  ['deny', { modules: everyModule('deny') }, () => 'denied'],
  ['off', { modules: everyModule('off'), tools: everyTool('allow') }, () => 'unlisted'],
  [
    'deny changes',
    { modules: everyModule({ change: 'deny' }) },
    (name) => (CHANGING.includes(name) ? 'denied' : 'ran'),
  ],
  [
    'ask to read',
    { modules: everyModule({ read: 'ask' }) },
    (name) => (CHANGING.includes(name) ? allowed(name) : 'asked'),
  ],
  [
    'tools allowed',
    { modules: everyModule('deny'), tools: everyTool('allow') },
    (name) => (name === 'events_delete' ? 'denied' : 'ran'),
  ],
  ['tools denied', { tools: everyTool('deny') }, (name) => (name === 'events_delete' ? 'asked' : 'denied')],
];

function sample(schema) {
  if (schema.enum) return schema.enum[0];
  if (schema.type === 'array') return [sample(schema.items)];
  if (schema.type !== 'object') return { string: 'x', boolean: true }[schema.type] ?? 1;
  const required = (schema.required ?? []).map((key) => [key, sample(schema.properties[key])]);
  return { ...Object.fromEntries(required), ...(schema.properties.timeoutMs && { timeoutMs: 0 }) };
}

function meaningOf(error) {
  if (error.code !== 'forbidden') return 'ran';
  if (error.message.includes('approval')) return 'asked';
  expect(error.message).toMatch(/ by (permissions\.|allowMutatingTools)/);
  return error.message.includes('denied') ? 'denied' : 'unlisted';
}

describe.each(Object.keys(TRANSPORTS))('over %s', (transport) => {
  it('every tool meets every policy, which applies at once', async () => {
    const server = await startServer();
    const { call, client } = await TRANSPORTS[transport](server);
    // The one tool that uses the network is aimed at this recorder.
    const packets = { opcodesUrl: `${server.url}/health` };
    for (const [policy, permissions, expected] of POLICIES) {
      const gated = permissions && {
        allowMutatingTools: true,
        permissions: { ...permissions, approvalSeconds: 0.001 },
      };
      reconfigure(server, { packets, ...gated });
      const met = {};
      for (const { name, inputSchema } of TOOLS)
        met[name] = await call(name, sample(inputSchema)).then(() => 'ran', meaningOf);
      expect(met, policy).toEqual(Object.fromEntries(TOOLS.map(({ name }) => [name, expected(name)])));
      const listed = (await client.listTools()).tools.map(({ name }) => name);
      expect(listed, policy).toEqual(Object.keys(met).filter((name) => met[name] !== 'unlisted'));
    }
  });
});

it('holds a follower to the policy too, even one that began before the change', async () => {
  const server = await startServer();
  const { send, next } = await openSocket(server.url);
  send({ op: 'follow' });
  await next();
  reconfigure(server, { permissions: { tools: { events_wait: 'deny' } } });
  await server.push([{ type: 'note' }]);
  expect(await next()).toMatchObject({ op: 'error', error: { code: 'forbidden' } });
});

it("does not gate the owner's command line", async () => {
  const { data } = await startServer({ permissions: { modules: everyModule('off') } });
  expect((await runInProcess(['call', 'events_delete', 'types=note', '--data', data])).stdout).toContain('"deleted":0');
});

it.each([
  [{ events_delete: 'allow' }, /always asks/],
  [{ events_wiat: 'deny' }, /no tool "events_wiat"/],
])('refuses the rule %j, at the start and later', async (tools, message) => {
  await expect(startServer({ permissions: { tools } })).rejects.toThrow(message);
  const server = await startServer();
  expect(() => reconfigure(server, { permissions: { tools } })).toThrow(message);
});

describe('asking', () => {
  const ASK = { allowMutatingTools: true, permissions: { modules: { events: 'ask' } } };

  async function parked(server, tool, args) {
    const outcome = asAgent(server)(tool, args).then(
      () => 'ran',
      ({ code }) => code,
    );
    const [approval] = await eventually(async () => {
      const { approvals } = await asOwner(server)('approvals');
      expect(approvals).toHaveLength(1);
      return approvals;
    });
    return { outcome, approval, answer: (answer) => asOwner(server)('answer', { id: approval.id, answer }) };
  }

  it('shows the call to the owner, and runs it once or not at all', async () => {
    const server = await startServer(ASK);
    const first = await parked(server, 'events_subscribe', { name: 'a', types: '["chat"]' });
    const shown = await runInProcess(['approvals', '--data', server.data]);
    expect(shown.stdout).toMatch(/events_subscribe {2}risk low .* \{"name":"a","types":\["chat"\]\}/);
    await runInProcess(['approvals', first.approval.id, 'once', '--data', server.data]);
    expect(await first.outcome).toBe('ran');

    const second = await parked(server, 'events_subscribe', { name: 'b' });
    await second.answer('no');
    expect(await second.outcome).toBe('forbidden');
    expect((await server.call('recorder_status')).subscriptions).toMatchObject([{ name: 'a' }]);
    const { entries } = JSON.parse((await runInProcess(['audit', '--json', '--data', server.data])).stdout);
    expect(entries.map(({ actor, action }) => `${actor} ${action}`).sort()).toEqual([
      'agent asked',
      'agent asked',
      'agent changed',
      'agent refused',
      'owner approved',
    ]);
  });

  it('remembers an answer until a restart, or always', async () => {
    const first = await startServer(ASK);
    await (await parked(first, 'query_events')).answer('session');
    await (await parked(first, 'events_stats')).answer('always');
    await asAgent(first)('query_events');
    const second = await first.restart();
    await asAgent(second)('events_stats');
    const again = await parked(second, 'query_events');
    await second.close();
    expect(await again.outcome).toBe('unavailable');
  });

  it.each([
    ['for the tool', (server) => asOwner(server)('setTool', { tool: 'query_events', decision: 'ask' })],
    ['for its module', (server) => asOwner(server)('setModule', { module: 'events', rule: 'ask' })],
    ['in the file', (server) => reconfigure(server, { permissions: { tools: { query_events: 'ask' } } })],
  ])('asks again once the owner sets ask %s, but not after another change', async (_, setAsk) => {
    const server = await startConfigured(ASK);
    await (await parked(server, 'query_events')).answer('session');
    await asOwner(server)('setModule', { module: 'combat', rule: 'ask' });
    await asAgent(server)('query_events');
    await setAsk(server);
    const outcome = asAgent(server)('query_events').catch(({ code }) => code);
    const waiting = eventually(async () => {
      const [{ id }] = (await asOwner(server)('approvals')).approvals;
      await asOwner(server)('answer', { id, answer: 'no' });
    });
    expect(await Promise.race([outcome, waiting.then(() => outcome)])).toBe('forbidden');
  });

  it.each(['once', 'session', 'always'])('notes the answer %s as it was given', async (answer) => {
    const server = await startServer(ASK);
    const call = await parked(server, 'query_events');
    await call.answer(answer);
    await call.outcome;
    const approvals = server.recorder.audit.list(9).filter(({ action }) => action === 'approved');
    expect(approvals).toMatchObject([{ detail: answer }]);
  });

  it('takes no lasting answer for a deletion, and none at all from an agent', async () => {
    const server = await startServer({ ...ASK });
    const { approval, answer, outcome } = await parked(server, 'events_delete', { types: ['chat'] });
    await expect(answer('always')).rejects.toThrow(/always asks/);
    await expect(answer('session')).rejects.toThrow(/always asks/);
    expect((await server.post('/v1/owner/answer', { id: approval.id, answer: 'once' })).status).toBe(403);
    await answer('once');
    expect(await outcome).toBe('ran');
  });

  it('refuses a parked call at once when the owner denies its tool', async () => {
    const server = await startServer(ASK);
    const { outcome } = await parked(server, 'query_events');
    await asOwner(server)('setTool', { tool: 'query_events', decision: 'deny' });
    expect(await outcome).toBe('forbidden');
  });
});

it.each([
  ['setMutating', { allow: false }],
  ['setModule', { module: 'combat', rule: 'deny' }],
  ['setTool', { tool: 'get_state' }],
  ['addProducer', { name: 'radar', kinds: ['data'] }],
])('refuses %s, and notes no change, while a flag overrides the setting', async (action, args) => {
  const permissions = { modules: { combat: 'allow' }, tools: { get_state: 'allow' } };
  const server = await startServer({ allowMutatingTools: true, permissions, producers: [] });
  await expect(asOwner(server)(action, args)).rejects.toThrow(/is set by a flag or an AFTERLOG_ variable/);
  expect(server.recorder.audit.list(9)).toEqual([]);
});

it('notes a changing call that failed midway', async () => {
  const server = await startServer();
  const lines = Array.from({ length: 6000 }, (_, n) => `{"type":"note","data":{"n":${n}}}\n`);
  const folder = scratchFolder();
  writeFileSync(join(folder, 'cut.ndjson.gz'), gzipSync(lines.join('')).subarray(0, -100));
  reconfigure(server, { importDirs: [folder] });
  await expect(asAgent(server)('archive_import', { path: join(folder, 'cut.ndjson.gz') })).rejects.toThrow();
  expect(server.recorder.log.lastId).toBeGreaterThan(0);
  expect(server.recorder.audit.list(9)).toMatchObject([{ actor: 'agent', action: 'failed', target: 'archive_import' }]);
});

it('keeps the audit trail bounded, and counts repeats instead of listing them', async () => {
  const { recorder } = await startServer();
  for (let n = 0; n < 2100; n++) recorder.audit.note('agent', 'refused', `tool${n}`);
  for (let n = 0; n < 50; n++) recorder.audit.note('agent', 'refused', 'tool2099');
  const entries = recorder.audit.list(9999);
  expect([entries.length, entries[0].times]).toEqual([2000, 51]);
});

it('logs requests without their payloads, on request', async () => {
  const server = await startServer({ requestLog: true });
  await asAgent(server)('query_events', { contains: 'private' });
  await asAgent(server)('query_events', { afterId: 5 }).catch(() => {});
  const line = (outcome) => ({
    at: expect.any(String),
    caller: 'agent',
    tool: 'query_events',
    outcome,
    durationMs: expect.any(Number),
  });
  expect(server.warnings.map((text) => JSON.parse(text))).toEqual([line('ok'), line('invalid_cursor')]);
});
