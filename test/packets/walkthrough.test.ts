import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { connectMcp, startServer } from '../support/harness.js';
import { regattaCapture, regattaEvents } from './regatta.js';

it('the walkthrough leads from its capture to a table of named fields, over MCP', async () => {
  const [capture, events] = ['pcap', 'ndjson'].map((ending) => readFileSync(`docs/examples/regatta.${ending}`));
  expect([capture, events.toString()]).toEqual([regattaCapture(), regattaEvents()]);
  const server = await startServer();
  const [sessionId] = (await server.importBytes(capture)).captures;
  await server.importBytes(events);
  const { call } = await connectMcp(server.url);

  const steps = readFileSync('docs/packet-walkthrough.md', 'utf8')
    .replaceAll('SESSION', sessionId)
    .split(/^## /m)
    .slice(1);
  expect(steps).toHaveLength(7);
  for (const step of steps) {
    const [given, expected] = [...step.matchAll(/```json([^`]*)```/g)].map(([, json]) => JSON.parse(json));
    expect(await call(/^`(\w+)`$/m.exec(step)[1], given), step).toMatchObject(expected);
  }
});
