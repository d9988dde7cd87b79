// Imports a generated Dalamud log, and has lnav index the same file. LOG_MB sets its size.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratchFolder } from '../support/harness.js';

const LOG_MB = Number(process.env.LOG_MB ?? 500);
const T0 = Date.UTC(2026, 0, 10);
const LOGGERS = ['Teleporter', 'PluginManager', 'MarketWatch', 'Framework', 'GearSets'];

/** The same layout as Afterlog's `dalamud` format, so that both find each record's time, level and following lines. */
const LNAV_FORMAT = {
  $schema: 'https://lnav.org/schemas/format-v1.schema.json',
  dalamud_log: {
    regex: {
      line: {
        pattern: String.raw`^(?<timestamp>\d{4}-\d\d-\d\d [\d:.]+ [+-][\d:]+) \[(?<level>\w{3})\] \[(?<logger>[^\]]+)\] (?<body>.*)`,
      },
    },
    'timestamp-format': ['%Y-%m-%d %H:%M:%S.%L %z'],
    level: { error: 'ERR', warning: 'WRN', info: 'INF', debug: 'DBG' },
    value: { logger: { kind: 'string' } },
    sample: [{ line: '2026-01-10 00:00:00.000 +00:00 [INF] [Framework] Ready' }],
  },
};

function record(number) {
  const random = Math.imul(number, 0x9e3779b1) >>> 0;
  const start = (level) =>
    `${new Date(T0 + number * 7).toISOString().replace('T', ' ').replace('Z', ' +00:00')} [${level}] [${LOGGERS[random % 5]}]`;
  if (number % 200 === 0) {
    return `${start('ERR')} Draw failed\nSystem.NullReferenceException: No window\n${`   at Plugin.Window.Draw() in Window.cs:line ${random % 900}\n`.repeat(6)}`;
  }
  return [
    `${start('INF')} Scanned ${random % 1000} objects in ${(random % 9973) / 100} ms around territory ${random % 1200}\n`,
    `${start('DBG')} Resolved signature ${random.toString(16)} at 0x7FF6${(random >>> 3).toString(16).toUpperCase()} for the hook\n`,
    `${start('WRN')} Request ${number} to /api/v2/items/${random % 40_000} took ${random % 3000} ms and will be retried\n`,
  ][random % 3];
}

function timed(command, args, env = {}) {
  const { stdout, stderr, status } = spawnSync('/usr/bin/time', ['-f', '%e %U %S %M', command, ...args], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });
  expect(status, stderr).toBe(0);
  const [seconds, user, system, peakKiB] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return {
    stdout,
    figures: { seconds, cpuSeconds: Number((user + system).toFixed(2)), peakMB: Math.round(peakKiB / 976.6) },
  };
}

it('imports a large text log', () => {
  const folder = scratchFolder();
  const log = join(folder, 'dalamud.log');
  let records = 0;
  for (let bytes = 0; bytes < LOG_MB * 1e6; ) {
    const text = Array.from({ length: 10_000 }, () => record(records++)).join('');
    appendFileSync(log, text);
    bytes += text.length;
  }
  mkdirSync(join(folder, 'formats', 'dalamud'), { recursive: true });
  writeFileSync(join(folder, 'formats', 'dalamud', 'format.json'), JSON.stringify(LNAV_FORMAT));

  // Counting the lines makes lnav index them all, without parsing each again for SQL.
  const lnav = timed('lnav', ['-I', folder, '-n', '-c', ';SELECT format, lines FROM lnav_file', log], { HOME: folder });
  const afterlog = timed(process.execPath, [
    'dist/cli/main.js',
    '--data',
    join(folder, 'data'),
    'import',
    '--json',
    log,
  ]);
  console.log(`${LOG_MB} MB, ${records} records:`);
  console.table({ lnav: lnav.figures, afterlog: afterlog.figures });
  expect(lnav.stdout).toContain('dalamud_log');
  expect(JSON.parse(afterlog.stdout)).toMatchObject({ format: 'dalamud', events: records, skipped: 0 });
});
