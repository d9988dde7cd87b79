import { existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { Objm } from '@nats-io/obj';
import { headers } from '@nats-io/transport-node';
import { describe, expect, it, vi } from 'vitest';
import { Store } from '../../src/store/store.js';
import { logOf, NIGHT } from '../combat/act-night.js';
import { hp, numbered, numbersOf } from '../contract/promises.js';
import { runCommand, spawnRecorder } from '../support/command.js';
import { corpusPath } from '../support/corpus.js';
import { eventually, openRecorder, scratchFolder, startServer } from '../support/harness.js';
import { sharedNats } from './nats.js';

const nats = sharedNats(1);
const newCluster = (settings) => ({ nats: nats.newStream(settings) });
const hit = (timestamp) => ({ type: 'damage', timestamp, data: { sourceId: 'A', targetId: 'B', amount: 5 } });

async function fightsOn({ call }) {
  const { encounters } = await call('combat_recording_list');
  const describeFight = async ({ payloadBytes, ...summary }) => ({
    summary,
    breakdown: await call('combat_breakdown', { encounterIds: [summary.id], metric: 'damage' }),
  });
  return Promise.all(encounters.map(describeFight));
}

/** Waits for a snapshot of all that the node has, and empties the stream as its limits would. */
async function outliveStream({ recorder }, { stream }) {
  await eventually(async () => {
    const { appliedSeq } = recorder.cluster.status;
    const bucket = await new Objm(nats.client).open(`${stream}-snapshots`);
    expect(await bucket.info(`${recorder.log.streamId}-${appliedSeq}`)).not.toBeNull();
    await nats.manager.streams.purge(stream, { seq: appliedSeq + 1 });
  });
}

describe('every node has the same', () => {
  const ramuh = corpusPath('act', 'ramuh-wipe-2020.log');
  it.for([
    ['a scripted night', () => logOf(NIGHT)],
    ['the Ramuh log', () => existsSync(ramuh) && readFileSync(ramuh)],
  ])('fights from %s, including a node that joins later', async ([, read], { skip }) => {
    const log = read() || skip('The corpus is not here.');
    const settings = newCluster();
    const [first, second] = await Promise.all([openRecorder(settings), openRecorder(settings)]);
    const { encounters } = await first.importBytes(log);
    const fights = await fightsOn(first);
    expect(fights.map(({ summary }) => summary.id).sort()).toEqual(encounters.toSorted());
    expect(fights[0].breakdown.total).toBeGreaterThan(0);
    expect(await fightsOn(second)).toEqual(fights);
    expect(await fightsOn(await openRecorder(settings))).toEqual(fights);
  });

  it('pins, deletions and captures', async () => {
    const settings = newCluster();
    const first = await openRecorder(settings);
    const { encounters } = await first.importBytes(logOf(NIGHT));
    const { captures } = await first.importBytes(readFileSync('docs/examples/regatta.pcap'));
    await first.recorder.forOwner.encounterControl.setPinned(encounters[0], true);
    await first.call('events_delete', { types: ['chat'] });

    const late = await openRecorder(settings);
    const pinned = (await late.call('combat_recording_list')).encounters.filter((fight) => fight.pinned);
    expect(pinned).toMatchObject([{ id: encounters[0] }]);
    expect((await late.call('network_capture_status')).captures).toMatchObject([{ sessionId: captures[0] }]);
    expect(await late.call('query_events', { types: ['chat'], afterId: 0 })).toMatchObject({
      count: 0,
      historyLost: true,
    });
  });

  it('end to a silent fight, though one restarted in the middle of it', async () => {
    const settings = { ...newCluster(), combat: { idleSeconds: 4, silenceSeconds: 4 } };
    const [steady, restarting] = [await openRecorder(settings), await openRecorder(settings)];
    await steady.push([hit(1000), hit(1100)]);
    await restarting.push([hit(1200)]);
    await restarting.recorder.close();
    // The throttle sends a tick, at which a node that forgot when it last heard the source would end the fight.
    await steady.push([hp(1, 9, 8)], { source: 'other' });
    await setTimeout(1000);
    await steady.push([hit(1300)]);
    const restarted = await restarting.reopen();
    await eventually(async () => expect(await steady.all({ types: ['encounter_end'] })).toHaveLength(1));
    expect(await restarted.all()).toEqual(await steady.all());
  });

  it('settings, which a restart of a node configured otherwise does not undo', async () => {
    const settings = newCluster();
    const first = await openRecorder({ ...settings, throttleMs: 100, combat: { idleSeconds: 10 } });
    await openRecorder({ ...settings, throttleMs: 200, combat: { idleSeconds: 20 } });
    await openRecorder(settings);
    const { forOwner } = (await first.reopen()).recorder;
    expect([forOwner.collection.settings.throttleMs, forOwner.encounters.settings.idleMs]).toEqual([200, 20_000]);
  });
});

describe('a message of the stream', () => {
  it('is applied once, though it was published again for want of an answer', async () => {
    const settings = newCluster();
    const { push, all, recorder } = await openRecorder(settings);
    await push(numbered(0, 2));
    const sent = await nats.manager.streams.getMessage(settings.nats.stream, {
      seq: recorder.cluster.status.appliedSeq,
    });
    await nats.manager.jetstream().publish(sent.subject, sent.data, { headers: sent.header });
    await push(numbered(2, 1));
    expect(numbersOf(await all())).toEqual([0, 1, 2]);
  });

  it('is applied again, not skipped, after the disk refused it', async () => {
    const { push, all, recorder } = await openRecorder(newCluster());
    const { commit } = Store.prototype;
    const failing = vi.spyOn(Store.prototype, 'commit').mockImplementation(function (change) {
      // A row that the database refuses fails the transaction as a full disk would.
      commit.call(this, { ...change, receivedAt: null });
    });
    const pushed = push([...numbered(0, 1), hp(1, 9, 8)]);
    await eventually(() => expect(recorder.cluster.status).toMatchObject({ ready: false, lag: 1 }));
    failing.mockRestore();
    expect(await pushed).toMatchObject({ stored: 2, throttled: 0 });
    expect(await all()).toMatchObject([{ id: 1 }, { id: 2 }]);
  });
});

describe('once the stream has dropped its oldest messages', () => {
  it('a new node starts from a snapshot, says what it lacks, and agrees on all that follows', async () => {
    const settings = { ...newCluster({ snapshotMs: 500 }), throttleMs: 60_000 };
    const old = await startServer(settings);
    const as = (seq) => ({ producer: { name: 'game', seq } });
    await old.call('events_subscribe', { name: 'steps', types: ['step'] });
    const { lastId } = await old.push([...numbered(0, 3), hit(1000), hit(1100), hp(1000, 9, 8), hp(1001, 8, 7)], as(0));
    await outliveStream(old, settings.nats);

    const fresh = await openRecorder(settings);
    expect(await fresh.push(numbered(0, 3), as(0))).toMatchObject({ duplicates: 3 });
    await fresh.push([hit(1200), ...numbered(3, 1), hit(900_000)], as(1));
    const after = (node) => node.call('query_events', { afterId: lastId });
    expect(await after(fresh)).toEqual(await after(old));
    expect((await after(fresh)).events.map(({ type }) => type)).toEqual(
      expect.arrayContaining(['hp_change', 'encounter_end']),
    );
    expect(await fresh.call('events_wait', { subscription: 'steps' })).toMatchObject({ historyLost: true, count: 1 });
  });

  it('a node that was away too long keeps what it has, takes no writes, and says why', async () => {
    const settings = newCluster({ snapshotMs: 500, timeoutMs: 500 });
    const [running, away] = [await startServer(settings), await openRecorder(settings)];
    await away.push(numbered(0, 1));
    await away.recorder.close();
    await running.push(numbered(1, 1));
    await outliveStream(running, settings.nats);

    const back = await away.reopen();
    await expect(back.push(numbered(2, 1))).rejects.toMatchObject({ code: 'unavailable' });
    expect(back.recorder.cluster.status).toMatchObject({
      ready: false,
      error: expect.stringContaining('empty data directory'),
    });
    expect(numbersOf(await back.all())).toEqual([0]);
  });

  it("a node started on another's backup has the whole history", async () => {
    const settings = newCluster({ snapshotMs: 500 });
    const old = await startServer(settings);
    await old.push(numbered(0, 2));
    await outliveStream(old, settings.nats);
    const { directory } = await old.recorder.upkeep.backup(scratchFolder());
    await old.push(numbered(2, 1));
    expect(numbersOf(await (await openRecorder(settings, directory)).all())).toEqual([0, 1, 2]);
  });
});

describe('a data directory', () => {
  it("with one machine's log does not join, and stays as it was", async () => {
    const alone = await openRecorder();
    await alone.push(numbered(0, 1));
    await expect(alone.reopen(newCluster())).rejects.toMatchObject({ code: 'invalid_config' });
    expect(await (await alone.reopen()).all()).toHaveLength(1);
  });

  it('of a cluster can be read without NATS, but neither written nor served', async () => {
    const { url, stream } = nats.newStream();
    const at = ['--data', scratchFolder()];
    const input = '{"type":"step"}\n';
    const node = await spawnRecorder(at[1], ['--nats', url, '--stream', stream]);
    expect((await runCommand(['import', '-', ...at], { input })).code).toBe(0);
    await node.stop();

    const refusal = { code: 1, stderr: expect.stringContaining('belongs to a cluster') };
    expect(await runCommand(['import', '-', ...at], { input: '{"type":"other"}\n' })).toMatchObject(refusal);
    expect(await runCommand(['serve', '--port', '0', ...at])).toMatchObject(refusal);
    const { stdout } = await runCommand(['call', 'query_events', ...at]);
    expect(JSON.parse(stdout).events).toMatchObject([{ type: 'step' }]);
  });

  it("of one cluster writes nothing to another's stream", async () => {
    const [ours, theirs] = [newCluster({ timeoutMs: 500 }), newCluster({ timeoutMs: 500 })];
    const [stray, other] = [await openRecorder(ours), await openRecorder(theirs)];
    const misled = await stray.reopen(theirs);
    await expect(misled.push(numbered(0, 1))).rejects.toThrow('another log');
    expect(await other.all()).toEqual([]);
  });
});

it("applies the messages of the last release, and stops at a later version's", async () => {
  const settings = newCluster();
  const { all, recorder } = await openRecorder(settings);
  const { config } = await nats.manager.streams.info(settings.nats.stream);
  const publish = (format, number) => {
    const events = [{ timestamp: 5, source: 'game', kind: 'data', type: 'loot', data: { number } }];
    const entries = [{ op: 'events', input: 'push', source: 'game', events, problems: { count: 0 }, ticket: 1 }];
    const header = headers();
    header.set('Afterlog-Format', format);
    const packed = gzipSync(JSON.stringify({ writer: 'other', number, entries }));
    return nats.client.request(config.subjects[0].replace(/[*>]$/, 'group'), packed, { headers: header });
  };
  await publish('1', 1);
  await publish('999', 2);
  await eventually(() => expect(recorder.cluster.status.error).toContain('Upgrade this node'));
  expect(await all({ types: ['loot'] })).toMatchObject([{ data: { number: 1 } }]);
});
