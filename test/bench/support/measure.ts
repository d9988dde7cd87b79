import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';

export const EVENTS = Number(process.env.BENCH_EVENTS ?? 1_000_000);
export const RUNS = Number(process.env.BENCH_RUNS ?? 3);

export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
export const median = (values) => percentile(values, 0.5);
export const round = (value) => Number(value.toPrecision(3));

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export async function medianMs(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) times.push(await timed(() => work(run)));
  return round(median(times));
}

/** Sends every batch with a few in flight, and gives thousands of acknowledged events a second. */
export async function throughput(batches, send, inFlight = 4) {
  const queue = batches[Symbol.iterator]();
  let events = 0;
  async function sender() {
    for (let next = queue.next(); !next.done; next = queue.next()) {
      events += next.value.length;
      await send(next.value);
    }
  }
  const elapsedMs = await timed(() => Promise.all(Array.from({ length: inFlight }, sender)));
  return events / elapsedMs;
}

export const directoryBytes = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return sum + (stats?.isFile() ? stats.size : 0);
  }, 0);

/** Read from /proc, so on Linux only. */
export function processUse(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (key) => Math.round((Number(new RegExp(`${key}:\\s+(\\d+)`).exec(status)[1]) * 1024) / 1e6);
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13).map(Number);
  return { memoryMb: megabytes('VmRSS'), peakMb: megabytes('VmHWM'), cpuMs: 10 * (user + system) };
}

/** The bytes that a process has caused to be written to the disk. */
export const writtenBytes = (pid) => Number(/^write_bytes: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);

export function report(title, rows) {
  console.log(`\n${title}`);
  console.table(rows);
}
