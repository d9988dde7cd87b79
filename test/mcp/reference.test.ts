import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { SCHEMAS } from '../../src/cli/reference/schemas.js';
import { TOOLS } from '../../src/tools/catalog.js';
import { openRecorder, scratchFolder } from '../support/harness.js';

const generate = (cwd, ...args) =>
  spawnSync(process.execPath, [resolve('build/cli/generate.js'), ...args], { cwd, encoding: 'utf8' });

test('the reference covers every tool, and the check fails for a file that is missing or stale', () => {
  const folder = scratchFolder();
  expect(generate(folder, '--check').status).toBe(1);
  generate(folder);
  expect(generate(folder, '--check').status).toBe(0);
  const page = readFileSync(join(folder, 'docs/tools.md'), 'utf8');
  for (const { name } of TOOLS) expect(page).toContain(`### ${name}\n`);

  appendFileSync(join(folder, 'schemas/settings.json'), ' ');
  expect(generate(folder, '--check')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('schemas/settings.json'),
  });
});

test("the event's schema and intake agree on each key and type", async () => {
  const { push } = await openRecorder();
  const schema = z.fromJSONSchema(SCHEMAS.event);
  const keys = [...Object.keys(SCHEMAS.event.properties), 'extra'];
  const values = [undefined, null, 1_790_000_000_000, true, {}, [], '2026-01-02T03:04:05Z'];
  const events = [
    ...keys.flatMap((key) => values.map((value) => ({ type: 'probe', [key]: value }))),
    ...['', 'chat', 'x'.repeat(257)].flatMap((text) => [{ type: text }, { type: 'probe', source: text, kind: text }]),
  ].map((event) => JSON.parse(JSON.stringify(event)));
  const { rejected } = await push(events);
  expect(rejected.map(({ index }) => events[index])).toEqual(
    events.filter((event) => !schema.safeParse(event).success),
  );
});
