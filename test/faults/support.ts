import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { runCommand } from '../support/command.js';
import { postJson, scratchFolder } from '../support/harness.js';

export const KiB = 1024;
export const MiB = 1024 * KiB;

export const isLong = process.env.FAULTS === 'long';
export const isLinux = process.platform === 'linux';
const SEED = process.env.FAULTS_SEED ?? '1';

const draw = (name, outputLength) => createHash('shake256', { outputLength }).update(`${SEED} ${name}`).digest();

/** Whole numbers below a bound, the same for the same seed and name. */
export function seeded(name) {
  let drawn = 0;
  return (bound) => draw(`${name} ${drawn++}`, 4).readUInt32LE() % bound;
}

/** Text that does not compress below three quarters of its length. */
export const noise = (name, length) => draw(name, (length * 3) / 4).toString('base64');

export const upTo = (length) => Array.from({ length }, (_, index) => index);

export function dataFolder(settings = {}) {
  const data = scratchFolder();
  writeFileSync(join(data, 'afterlog.json'), JSON.stringify(settings));
  return data;
}

/** `fetch` throws a TypeError once the recorder is gone. */
export async function untilKilled(work) {
  try {
    for (;;) await work();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
  }
}

/** The same code in a few files, which starts in half the time: for tests that start it again and again. */
export const BUNDLED = { main: resolve('build/cli/main.js') };

export const heapCap = (mebibytes) => ({ env: { NODE_OPTIONS: `--max-old-space-size=${mebibytes}` } });

export const residentBytes = ({ pid }) =>
  Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) * KiB;

export async function expectIntact(data) {
  const { stdout, stderr } = await runCommand(['verify', '--json', '--data', data]);
  expect(JSON.parse(stdout || '{}'), stderr).toMatchObject({ ok: true, problems: [] });
}

/** A producer of numbered events, which sends a batch again until it is acknowledged. */
export class Ledger {
  static BATCH = 20;
  batches = 0;
  lastId = 0;

  constructor(name, textLength = 8) {
    this.name = name;
    this.textLength = textLength;
  }

  #entry(number) {
    const data = { number, text: noise(`${this.name} ${number}`, this.textLength) };
    return { type: 'entry', kind: 'log', source: this.name, data };
  }

  async send(url) {
    const events = upTo(Ledger.BATCH).map((index) => this.#entry(this.batches * Ledger.BATCH + index));
    const headers = { 'afterlog-producer': this.name, 'afterlog-seq': String(this.batches) };
    const answer = await postJson(`${url}/v1/events`, events, headers);
    if (answer.status === 200) {
      expect([answer.body.stored, answer.body.duplicates].sort()).toEqual([0, Ledger.BATCH]);
      expect(answer.body.lastId).toBeGreaterThanOrEqual(this.lastId + answer.body.stored);
      this.lastId = answer.body.lastId;
      this.batches++;
    }
    return answer;
  }

  /** Each acknowledged event once, unchanged and in order, and no other. */
  expectIn(events) {
    const own = events.filter(({ source }) => source === this.name);
    const wrong = own.find(({ data }, index) => data.number !== index || data.text !== this.#entry(index).data.text);
    expect(wrong).toBeUndefined();
    expect(own.length).toBe(this.batches * Ledger.BATCH);
  }
}
