import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { spawnRecorder } from '../support/command.js';
import { postJson, readAll, scratchFolder } from '../support/harness.js';
import {
  BUNDLED,
  dataFolder,
  expectIntact,
  isLinux,
  isLong,
  KiB,
  Ledger,
  MiB,
  noise,
  seeded,
  untilKilled,
  upTo,
} from './support.js';

const FILES = ['afterlog.db', 'afterlog.db-wal', 'afterlog.stopped'];

const contentOf = (path) => (existsSync(path) ? readFileSync(path) : undefined);

/** A data directory whose recorder can lose power, and with it whatever it has not flushed. */
class Machine {
  data = realpathSync(dataFolder());
  #synced = scratchFolder();
  #library = join(scratchFolder(), 'synced-copies.so');

  constructor() {
    execFileSync('gcc', ['-shared', '-fPIC', '-o', this.#library, join(import.meta.dirname, 'synced-copies.c')]);
  }

  start(settings) {
    writeFileSync(join(this.data, 'afterlog.json'), JSON.stringify(settings));
    for (const name of FILES) {
      if (existsSync(join(this.data, name))) copyFileSync(join(this.data, name), join(this.#synced, name));
      else rmSync(join(this.#synced, name), { force: true });
    }
    // With io_uring, Node would flush without calling the C library.
    const env = {
      LD_PRELOAD: this.#library,
      DATA_FOLDER: this.data,
      SYNCED_FOLDER: this.#synced,
      UV_USE_IO_URING: '0',
    };
    return spawnRecorder(this.data, [], { ...BUNDLED, env });
  }

  /** Puts each file back as it was last flushed. Half the time, the start of the log's unflushed tail survives, torn. */
  dropUnsynced(random) {
    for (const name of FILES) {
      const path = join(this.data, name);
      const [written, synced] = [contentOf(path), contentOf(join(this.#synced, name))];
      if (!synced) rmSync(path, { force: true });
      else if (!written?.equals(synced)) {
        const surviving = name.endsWith('-wal') && random(2) ? random(written.length + 1) : 0;
        writeFileSync(path, Buffer.concat([written.subarray(0, surviving), synced.subarray(surviving)]));
      }
    }
  }
}

/** Follows the entries with one cursor, and remembers each under its id. */
class Reader {
  seen = new Map();
  cursor = { afterId: 0 };

  /** Returns whether it was told of a loss. */
  async read(call, timeoutMs) {
    const page = await call('events_wait', { ...this.cursor, types: ['entry'], count: 5000, maxBytes: MiB, timeoutMs });
    for (const event of page.events) {
      expect(event.id).toBeGreaterThan(this.cursor.afterId);
      this.seen.set(event.id, JSON.stringify(event));
      this.newestId = event.id;
    }
    this.cursor = { afterId: page.lastId, streamId: page.streamId };
    return page.historyLost;
  }

  async isNewestStored(call) {
    return (
      !this.newestId ||
      (await call('query_events', { afterId: this.newestId - 1, beforeId: this.newestId + 1 })).count === 1
    );
  }
}

/** Goes back to the first batch that the recorder lacks. Returns how many acknowledged batches were undone. */
async function resume(ledger, url) {
  let undone = 0;
  for (; (await ledger.send(url)).body.error?.code === 'sequence_gap'; undone++) ledger.batches--;
  return undone;
}

it.runIf(isLinux)(
  'reuses no id through power cuts, tells each reader of what they undid, and stays intact',
  async () => {
    const random = seeded('power');
    const machine = new Machine();
    const retention = { maxBytes: 64 * MiB, kinds: { data: { maxBytes: 256 * KiB } } };
    const ledgers = ['a', 'b'].map((name) => new Ledger(name));
    const reader = new Reader();
    const totals = { undoneBatches: 0, toldReaders: 0 };
    let mayHaveLost = false;

    /** Starts the recorder, and checks what the last cut did to the producers and the reader. */
    async function recover(durability) {
      const recorder = await machine.start({ retention, durability });
      const isStored = await reader.isNewestStored(recorder.call);
      const isTold = await reader.read(recorder.call, 0);
      expect(isStored || isTold).toBe(true);
      if (isTold) reader.newestId = undefined;
      let undone = 0;
      for (const ledger of ledgers) undone += await resume(ledger, recorder.url);
      if (!mayHaveLost) expect({ undone, isTold }).toEqual({ undone: 0, isTold: false });
      totals.undoneBatches += undone;
      totals.toldReaders += Number(isTold);
      mayHaveLost = false;
      return recorder;
    }

    for (const round of upTo(isLong ? 200 : 8)) {
      const durability = round % 4 === 3 ? 'full' : 'normal';
      // The first cut after a clean stop is the hardest to notice.
      if (round % 5 === 0) await (await recover(durability)).stop();
      const { url, call, stop } = await recover(durability);
      const flood = upTo(10).map((index) => ({ type: 'flood', data: { text: noise(`${round} ${index}`, 1000) } }));
      const working = Promise.all([
        ...ledgers.map((ledger) => untilKilled(async () => expect((await ledger.send(url)).status).toBe(200))),
        untilKilled(() => postJson(`${url}/v1/events`, flood)),
        untilKilled(async () => expect(await reader.read(call)).toBe(false)),
      ]);
      await Promise.race([working, setTimeout(20 + random(500))]);
      await stop('SIGKILL');
      await working;
      machine.dropUnsynced(random);
      mayHaveLost = durability === 'normal';
    }

    const { call } = await recover('normal');
    const entries = await readAll(call, { types: ['entry'] });
    while (reader.cursor.afterId < entries.at(-1).id) await reader.read(call, 0);
    for (const ledger of ledgers) ledger.expectIn(entries);
    expect(entries.find((event) => reader.seen.get(event.id) !== JSON.stringify(event))).toBeUndefined();
    expect(totals.undoneBatches).toBeGreaterThan(0);
    expect(totals.toldReaders).toBeGreaterThan(0);
    await expectIntact(machine.data);
    console.info(
      `${entries.length} events kept; the cuts undid ${totals.undoneBatches} batches, and the reader was told ${totals.toldReaders} times`,
    );
  },
);
