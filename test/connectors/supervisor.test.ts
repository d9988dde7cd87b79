import { expect, onTestFinished, test, vi } from 'vitest';
import { AfterlogError } from '../../src/events/errors.js';
import { Store } from '../../src/store/store.js';
import { chatLine } from '../support/act-lines.js';
import { eventually } from '../support/harness.js';
import { overlayPluginStandIn } from '../support/stand-ins/overlayplugin.js';
import { OUTAGE, recording } from './running.js';

test('events that a failing store could not take are a gap once it works again', async () => {
  const plugin = await overlayPluginStandIn();
  await plugin.start();
  const { untilStory } = await recording([{ type: 'overlayplugin', url: plugin.url }]);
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
