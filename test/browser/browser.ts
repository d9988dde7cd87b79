import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { readAddress } from '../../src/server/address-file.js';
import { ownerLink } from '../../src/server/owner-cookie.js';
import { eventually, startServer } from '../support/harness.js';

/** What the browser itself logs when a request is refused, or finds the recorder stopped. */
const FAILED_REQUEST = /^Failed to load resource|^WebSocket connection/;

let launched: ReturnType<typeof launch> | undefined;
afterAll(async () => (await launched)?.close());

function launch() {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync);
  if (!executablePath) throw new Error('Put chromium on PATH, or name a browser in CHROMIUM.');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** A fresh profile in the browser that a file's tests share. */
export async function openBrowser(options = {}) {
  launched ??= launch();
  const viewport = { width: 1280, height: 860 };
  const context = await (await launched).newContext({ viewport, locale: 'en-US', ...options });
  onTestFinished(() => context.close());
  return context;
}

/** Follows the owner's link. The test fails if the page throws, logs an error or asks another host for anything. */
export async function openPage(link, options) {
  const page = await (await openBrowser(options)).newPage();
  const complaints = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on(
    'request',
    (request) => new URL(request.url()).origin === new URL(link).origin || complaints.push(request.url()),
  );
  onTestFinished(() => expect(complaints.filter((text) => !FAILED_REQUEST.test(text))).toEqual([]));
  await page.goto(link);
  return {
    page,
    visit: (name) => page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click(),
    /** Opens a view by its address, such as `fights?id=…`. */
    open: (address) => page.goto(`${new URL(link).origin}/#/${address}`),
    click: (name) => page.getByRole('button', { name, exact: true }).click(),
  };
}

export async function openDashboard(settings = {}, options = {}) {
  const server = await startServer(settings);
  const opened = await openPage(ownerLink(readAddress(server.data)), options);
  async function importFile(file) {
    await opened.visit('Sources');
    await opened.page.locator('input[type=file]').setInputFiles(file);
  }
  return { server, importFile, ...opened };
}

export const shows = (locator, text) => eventually(async () => expect(await locator.innerText()).toContain(text));

/**
 * Replaces an input's text key by key, as a person does. `fill()` would set it between two redraws, and hide a redraw
 * that resets it. To be sure of a redraw between keys, pause for longer than a second.
 */
export async function type(input, text, pauseMs = 15) {
  await input.click();
  await input.press('ControlOrMeta+a');
  await (text === '' ? input.press('Delete') : input.pressSequentially(text, { delay: pauseMs }));
}

export async function enter(input, text, pauseMs) {
  await type(input, text, pauseMs);
  await input.press('Enter');
}
