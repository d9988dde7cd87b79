import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { corpusPath } from '../support/corpus.js';
import { startServer } from '../support/harness.js';

async function stored(route, file, type) {
  const { url, all } = await startServer();
  const body = readFileSync(corpusPath('otlp', file));
  const { status } = await fetch(`${url}/v1/${route}`, { method: 'POST', body, headers: { 'content-type': type } });
  expect(status).toBe(200);
  return all();
}

test.each([
  ['logs', 'logs', 1],
  ['events', 'logs', 1],
  ['metrics', 'metrics', 4],
  ['trace', 'traces', 1],
])("the protocol's %s example stores the same events in JSON and in protobuf", async (name, route, count) => {
  const fromJson = await stored(route, `${name}.json`, 'application/json');
  expect(fromJson).toHaveLength(count);
  expect(await stored(route, `${name}.pb`, 'application/x-protobuf')).toEqual(fromJson);
});

test("the CloudEvents specification's examples are stored, except those whose base64 is a placeholder", async () => {
  const files = readdirSync(corpusPath('otlp')).filter((name) => name.startsWith('cloudevent-'));
  expect(files).not.toEqual([]);
  for (const file of files) {
    const content = JSON.parse(readFileSync(corpusPath('otlp', file), 'utf8'));
    const valid = [content].flat().filter((event) => !event.data_base64?.includes(' '));
    const events = await stored(
      'events',
      file,
      `application/cloudevents${Array.isArray(content) ? '-batch' : ''}+json`,
    );
    expect(events.map(({ data }) => data.cloudEvent.id)).toEqual(valid.map(({ id }) => id));
  }
});
