import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectMcp, eventually, startServer } from '../support/harness.js';
import { enter, openBrowser, openDashboard, shows, type } from './browser.js';

test('a tool that is set to ask parks its call, which is answered from any page', async () => {
  const { page, server, visit, click } = await openDashboard();
  await visit('Permissions');
  await type(page.getByLabel('Search tools'), 'query_events');
  await page.getByLabel('Rule for query_events').selectOption('ask');
  await shows(page.getByRole('region', { name: 'Recent activity' }), 'permissions.tools.query_events');
  await visit('Fights');

  const agent = await connectMcp(server.url);
  const approvals = page.getByRole('region', { name: 'Pending approvals' });
  const allowed = agent.call('query_events', { contains: '<i>why</i>' });
  await shows(approvals, '"contains":"<i>why</i>"');
  await click('Allow once');
  expect(await allowed).toMatchObject({ events: [] });

  const denied = agent.call('query_events', { contains: 'again' }).catch((error) => error);
  await shows(approvals, 'again');
  await eventually(async () => expect(await page.title()).toMatch(/^\(1\)/));
  await approvals.locator('.approval', { hasText: 'again' }).getByRole('button', { name: 'Deny' }).click();
  expect(await denied).toBeInstanceOf(Error);
});

test('a double click answers one call, and not the one under it', async () => {
  const permissions = { tools: { query_events: 'ask', events_stats: 'ask' } };
  const { page, server } = await openDashboard({ permissions });
  const agent = await connectMcp(server.url);
  const approvals = page.getByRole('region', { name: 'Pending approvals' });
  const first = agent.call('query_events');
  await shows(approvals, 'query_events');
  const second = agent.call('events_stats').catch((error) => error);
  await shows(approvals, 'events_stats');

  const button = approvals.getByRole('button', { name: 'Allow once' }).first();
  await button.click({ trial: true });
  const { x, y } = await button.boundingBox();
  await page.mouse.click(x + 9, y + 9);
  await first;
  await page.waitForTimeout(300);
  await page.mouse.click(x + 9, y + 9);
  await approvals.locator('.approval', { hasText: 'events_stats' }).getByRole('button', { name: 'Deny' }).click();
  expect(await second).toMatchObject({ code: 'forbidden' });
});

test('a kind and a channel can be hidden from agents, and shown again', async () => {
  const { page, server, visit, click } = await openDashboard();
  page.on('dialog', (dialog) => dialog.accept());
  const chat = (channel) => ({ type: 'chat', data: { channel, message: channel } });
  await server.push([chat('party'), chat('tell'), { type: 'log', data: { message: 'log' } }]);
  const agent = await connectMcp(server.url);
  const agentSees = (...messages) =>
    eventually(async () => {
      const { events } = await agent.call('query_events', { afterId: 0 });
      expect(events.map(({ data }) => data.message)).toEqual(messages);
    });
  await visit('Permissions');
  await enter(page.getByLabel('Chat channel'), 'Party', 250);
  await agentSees('log');
  await page.getByRole('group', { name: 'Kinds of event' }).getByLabel('log').click();
  await agentSees();
  await click('Stop hiding tell');
  await agentSees('tell');
  await enter(page.getByLabel('Chat channel'), 'prty');
  await shows(page.getByRole('region', { name: 'Hidden from agents' }), 'unknown channel "prty"');
});

test('a producer can be added and revoked', async () => {
  const { page, server, visit, click } = await openDashboard();
  page.on('dialog', (dialog) => dialog.accept());
  await visit('Permissions');
  const producers = page.getByRole('region', { name: 'Producers' });
  await producers.getByText('Add a producer').click();
  await enter(producers.getByLabel('Name'), 'dice');
  await shows(producers, 'Tick at least one kind');
  await producers.getByLabel('data').check();
  await click('Make its token');
  const authorization = `Bearer ${await producers.locator('pre').innerText()}`;
  const roll = () => server.post('/v1/events', [{ type: 'roll' }], { authorization });
  expect((await roll()).status).toBe(200);
  expect(await server.all()).toMatchObject([{ source: 'dice' }]);
  await producers.getByLabel('data').check();
  await enter(producers.getByLabel('Name'), 'dice');
  await shows(producers.getByRole('alert'), 'There is already a producer "dice"');
  await click('Revoke dice');
  await eventually(async () => expect((await roll()).status).toBe(401));
});

test('a setting that a flag holds cannot be unticked, and says why', async () => {
  const { page, visit } = await openDashboard({ allowMutatingTools: true });
  await visit('Permissions');
  expect(await page.getByLabel('Offer mutating tools').isDisabled()).toBe(true);
  await shows(page.locator('main'), '--allow-mutating');
});

test('a broken settings file, and a change that needs a restart, show on every page until they are mended', async () => {
  const { page, server } = await openDashboard();
  const save = (text) => writeFileSync(join(server.data, 'afterlog.json'), text);
  const notices = page.getByRole('region', { name: 'Settings' });
  save('{ "throttleMs": 1, }');
  await shows(notices, 'is not valid JSON');
  save('{ "retention": { "maxAgeDays": 30 } }');
  await shows(notices, 'Restart the recorder to apply the change of retention');
  expect(await notices.innerText()).not.toContain('JSON');
  expect(server.warnings).toContain('Restart the recorder to apply the change of retention.');
  save('{}');
  await eventually(async () => expect(await notices.innerText()).toBe(''));
});

test('a change that failed on a broken settings file says so only until the file is mended', async () => {
  const { page, server, visit } = await openDashboard();
  const save = (text) => writeFileSync(join(server.data, 'afterlog.json'), text);
  await visit('Permissions');
  save('{,}');
  await shows(page.getByRole('region', { name: 'Settings' }), 'is not valid JSON');
  await enter(page.getByLabel('Chat channel'), 'party');
  await shows(page.getByRole('region', { name: 'Hidden from agents' }), 'is not valid JSON');
  save('{}');
  await eventually(async () => expect(await page.getByRole('alert').allInnerTexts()).toEqual([]));
});

test('activity goes back past the first page', async () => {
  const { page, server, visit, click } = await openDashboard();
  for (let number = 1; number <= 40; number++) server.recorder.audit.note('agent', 'refused', `tool_${number}_`);
  await visit('Permissions');
  await click('Older activity');
  await shows(page.getByRole('region', { name: 'Recent activity' }), 'agent was refused tool_1_');
});

test('a suspended producer can be resumed', async () => {
  const { page, server, visit, click } = await openDashboard({
    producers: [{ name: 'dice', token: 'd6', kinds: ['data'], suspendOnViolation: true }],
  });
  await server.post('/v1/events', [{ type: 'chat' }], { authorization: 'Bearer d6' });
  await visit('Permissions');
  await shows(page.getByRole('region', { name: 'Producers' }), 'Suspended');
  await click('Resume');
  await shows(page.getByRole('region', { name: 'Producers' }), 'Active');
});

test('without the cookie the page says how to get in', async () => {
  const { url } = await startServer({ token: 'for-agents' });
  const page = await (await openBrowser()).newPage();
  await page.goto(`${url}/?token=for-agents`);
  await shows(page.locator('main'), 'afterlog open');
});

test("a page on another port gets none of the owner's powers from the cookie", async () => {
  const { page, server } = await openDashboard({ token: 'for-agents' });
  const neighbour = createServer((_, response) => response.end('hello')).listen(0, '127.0.0.1');
  await once(neighbour, 'listening');
  onTestFinished(() => void neighbour.close());
  const other = await page.context().newPage();
  await other.goto(`http://127.0.0.1:${neighbour.address().port}`);

  async function tryPowers(url) {
    await fetch(`${url}/v1/owner/setMutating`, {
      method: 'POST',
      mode: 'no-cors',
      credentials: 'include',
      body: '{"allow":true}',
    });
    const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws`);
    return new Promise((resolve) =>
      Object.assign(socket, { onopen: () => resolve(true), onerror: () => resolve(false) }),
    );
  }
  const isChanged = () => server.recorder.configuration.settings.allowMutatingTools;
  expect([await other.evaluate(tryPowers, server.url), isChanged()]).toEqual([false, false]);
  expect([await page.evaluate(tryPowers, server.url), isChanged()]).toEqual([true, true]);
});
