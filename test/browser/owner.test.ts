import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { connectMcp, eventually, startServer } from '../support/harness.js';
import { openBrowser, openDashboard, shows } from './browser.js';

test('a tool that is set to ask parks its call, which is answered from any page', async () => {
  const { page, server, visit, click } = await openDashboard();
  await visit('Permissions');
  await page.getByLabel('Search tools').fill('query_events');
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
  await click('Deny');
  expect(await denied).toBeInstanceOf(Error);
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
