import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { readAddress } from '../../src/server/address-file.js';
import { ownerLink } from '../../src/server/owner-cookie.js';
import { eventually, startServer } from '../support/harness.js';

export async function openBrowser() {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((folder) => join(folder, 'chromium'))
      .find(existsSync);
  if (!executablePath) throw new Error('Put chromium on PATH, or name a browser in CHROMIUM.');
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
  onTestFinished(() => browser.close());
  return browser.newContext({ viewport: { width: 1360, height: 860 }, locale: 'en-US' });
}

/** Follows the owner's link. The test fails if `complaints` holds anything at its end. */
export async function openPage(link) {
  const page = await (await openBrowser()).newPage();
  const complaints = [];
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on(
    'request',
    (request) => new URL(request.url()).origin === new URL(link).origin || complaints.push(request.url()),
  );
  onTestFinished(() => expect(complaints).toEqual([]));
  await page.goto(link);
  return {
    page,
    complaints,
    visit: (name) => page.getByRole('navigation', { name: 'Pages' }).getByRole('link', { name }).click(),
    click: (name) => page.getByRole('button', { name, exact: true }).click(),
  };
}

export async function openDashboard(settings = {}) {
  const server = await startServer(settings);
  const opened = await openPage(ownerLink(readAddress(server.data)));
  async function importFile(file) {
    await opened.visit('Sources');
    await opened.page.locator('input[type=file]').setInputFiles(file);
  }
  return { server, importFile, ...opened };
}

export const shows = (locator, text) => eventually(async () => expect(await locator.innerText()).toContain(text));
