import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AfterlogError } from '../../src/common/errors.js';
import { Recorder } from '../../src/recorder/index.js';
import { Store } from '../../src/store/store.js';
import { chatLine } from '../support/act-lines.js';
import { eventually, scratchFolder } from '../support/harness.js';
import { dalamudMcpStandIn } from '../support/stand-ins/dalamud-mcp.js';
import { overlayPluginStandIn } from '../support/stand-ins/overlayplugin.js';
import { OUTAGE, recording } from './running.js';

test('events that a failing store could not take are a gap once it works again', async () => {
  const plugin = await overlayPluginStandIn();
  await plugin.start();
  const { untilStory, warnings } = await recording([{ type: 'overlayplugin', url: plugin.url }]);
  await untilStory(['source_up']);
  const commit = vi.spyOn(Store.prototype, 'commit');
  onTestFinished(() => commit.mockRestore());
  commit.mockImplementation(() => {
    // The line fails, and so does the note of the outage that follows.
    if (commit.mock.calls.length === 2) commit.mockRestore();
    throw new AfterlogError('storage_failed', 'The disk is full.');
  });
  plugin.log(chatLine(0, 'Tarn Oakheart', 'lost'));
  await untilStory(['source_up', ...OUTAGE]);
  expect(warnings).toContain('overlayplugin: The disk is full.');
});

test('a connector that fails disturbs no other, and is reported once', async () => {
  const [absent, present] = [await overlayPluginStandIn(), await overlayPluginStandIn()];
  await present.start();
  const { untilStory, warnings } = await recording([
    { type: 'overlayplugin', name: 'absent', url: absent.url },
    { type: 'overlayplugin', name: 'present', url: present.url },
  ]);
  await untilStory(['source_up']);
  present.log(chatLine(0, 'Tarn Oakheart', 'hello'));
  await untilStory(['source_up', 'chat']);
  await eventually(() => expect(warnings).toEqual([expect.stringMatching(/^absent: OverlayPlugin cannot be reached/)]));
});

test('a stop stores the events that were still waiting for a commit', async () => {
  const plugin = await overlayPluginStandIn();
  await plugin.start();
  const { untilStory, recorder, reopen } = await recording([{ type: 'overlayplugin', url: plugin.url }]);
  await untilStory(['source_up']);
  const commit = vi.spyOn(Store.prototype, 'commit').mockImplementation(() => {
    throw new AfterlogError('busy', 'The store is behind.');
  });
  onTestFinished(() => commit.mockRestore());
  for (const ms of [1, 2, 3]) plugin.log(chatLine(ms, 'Tarn Oakheart', 'waiting'));
  const [socket] = plugin.sockets;
  socket.ping();
  await once(socket, 'pong');
  const closed = recorder.close();
  commit.mockRestore();
  await closed;
  const stored = await (await reopen({})).all();
  expect(stored.map(({ type }) => type)).toEqual(['source_up', 'chat', 'chat', 'chat', 'source_down']);
});

test('a secret comes from the environment that the recorder was given', async () => {
  const plugin = await dalamudMcpStandIn({ token: 'moonlit-heron' });
  await plugin.start();
  const connectors = [{ type: 'dalamud-mcp', url: plugin.url, token: { env: 'GAME_TOKEN' } }];
  const env = { GAME_TOKEN: 'moonlit-heron' };
  const recorder = await Recorder.open({ data: scratchFolder(), settings: { connectors }, env });
  onTestFinished(() => recorder.close());
  recorder.startConnectors();
  await eventually(() => expect(plugin.called).toContain('events_wait'));
});
