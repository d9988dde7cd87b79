import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder, startServer } from '../support/harness.js';
import { addResults, serveOpcodeTable } from './scenario.js';
import { addCommands, addLibrary, addMcp, addSettingsAndEvent, Surface } from './surface.js';

// Each .txt file in this folder lists the names that one release offered. Those files are frozen: a name may be added
// to the product at any time, but a failure here means that the product must get the old name back.
//
// To add a release, extend scenario.ts to call its new tools, then run this on the released commit and commit the file:
//
//     RECORD_RELEASE=0.2.0 npx vitest run --project main test/release

const FOLDER = import.meta.dirname;

/** Starts a server, and adds each route as Fastify registers it. */
async function startAndAddRoutes(surface, settings) {
  const watch = ({ fastify }) =>
    fastify.addHook('onRoute', ({ method, url }) => {
      for (const verb of [method].flat()) surface.add(`route ${verb}`, [url.replace(/:\w+/g, '*')]);
    });
  subscribe('fastify.initialization', watch);
  return startServer(settings).finally(() => unsubscribe('fastify.initialization', watch));
}

test('everything that a release offered is still offered', async () => {
  const surface = new Surface();
  const importFolder = scratchFolder();
  const server = await startAndAddRoutes(surface, {
    allowMutatingTools: true,
    importDirs: [importFolder],
    packets: { opcodesUrl: await serveOpcodeTable() },
  });
  addSettingsAndEvent(surface);
  await Promise.all([addCommands(surface), addLibrary(surface), addMcp(surface, server)]);
  // If a tool or argument is gone the scenario stops early, and the list of breaks below names the cause.
  const called = await addResults(surface, { ...server, importFolder }).catch((error) => error);
  expect.soft(called).toBeInstanceOf(Set);

  if (process.env.RECORD_RELEASE) {
    expect(called, 'the scenario must call every tool').toEqual(surface.get('tool'));
    writeFileSync(join(FOLDER, `${process.env.RECORD_RELEASE}.txt`), String(surface), { flag: 'wx' });
  }
  const files = readdirSync(FOLDER).filter((name) => name.endsWith('.txt'));
  expect(files).toContain('0.1.0.txt');
  for (const file of files) {
    const release = Surface.parse(readFileSync(join(FOLDER, file), 'utf8'));
    expect.soft(surface.breaksSince(release), file).toEqual([]);
  }
});
