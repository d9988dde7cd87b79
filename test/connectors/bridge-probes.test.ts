import { expect, onTestFinished, test } from 'vitest';
import { connectorSettings, connectorType } from '../../src/connectors/connectors.js';
import { agentBridgeStandIn } from '../support/stand-ins/agent-bridge.js';
import { foundryStandIn, PASSWORD } from '../support/stand-ins/foundry.js';
import { TOKEN, xivMcpStandIn } from '../support/stand-ins/xiv-mcp.js';

function probe(settings) {
  const done = new AbortController();
  onTestFinished(() => done.abort());
  const surroundings = { signal: done.signal, reveal: (secret) => secret, resolvePath: (path) => path };
  return connectorType(settings.type).probe(connectorSettings.parse(settings), surroundings);
}

test("trying Foundry, by the address in a player's browser, names the world", async () => {
  const foundry = await foundryStandIn();
  await foundry.start();
  const found = await probe({ type: 'foundry', url: `${foundry.url}/game`, user: 'jo', password: PASSWORD });
  expect(found).toContain('"The Old Mill" (version 13, dnd5e)');
});

test('trying the agent bridge counts the game clients, or says that there is none', async () => {
  const bridge = await agentBridgeStandIn();
  await bridge.start();
  await expect(probe({ type: 'agent-bridge', url: bridge.url })).rejects.toThrow('Start the game');
  bridge.launch(41);
  expect(await probe({ type: 'agent-bridge', url: bridge.url })).toContain('1 game client');
});

test('trying XIV MCP calls no tool', async () => {
  const plugin = await xivMcpStandIn();
  await plugin.start();
  expect(await probe({ type: 'xiv-mcp', url: plugin.url, token: TOKEN })).toContain('8 tools');
  expect(plugin.calls).toEqual([]);
});
