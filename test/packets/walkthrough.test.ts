import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { connectMcp, startServer } from '../support/harness.js';
import { regatta } from './regatta.js';

it('the walkthrough leads from its capture to a working layout, over MCP', async () => {
  const file = readFileSync('docs/examples/regatta.pcap');
  expect(file).toEqual(regatta());
  const server = await startServer();
  const [sessionId] = (await server.importBytes(file)).captures;
  const { call } = await connectMcp(server.url);

  const steps = readFileSync('docs/packet-walkthrough.md', 'utf8')
    .replaceAll('SESSION', sessionId)
    .split(/^## /m)
    .slice(1);
  expect(steps).toHaveLength(7);
  for (const step of steps) {
    const [given, expected] = [...step.matchAll(/```json([^`]*)```/g)].map(([, json]) => json);
    const tool = /^`(network_\w+)`/m.exec(step)?.[1];
    if (tool) expect(await call(tool, JSON.parse(given)), step).toMatchObject(JSON.parse(expected));
    else {
      const path = join(server.data, /Save this as `(.+?)`/.exec(step)[1]);
      mkdirSync(dirname(path));
      writeFileSync(path, given);
    }
  }
});
