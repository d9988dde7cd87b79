import { expect } from 'vitest';
import { eventually } from './harness.js';

/** Waits until the stored events of these types are just these, in order. */
export const stores = ({ all }, types, events) =>
  eventually(async () => expect(await all({ types })).toMatchObject(events));

export const messagesOf = async ({ all }, filter = {}) =>
  (await all({ types: ['chat'], ...filter })).map(({ data }) => data.message);

export const hears = (afterlog, message) =>
  eventually(async () => expect(await messagesOf(afterlog)).toContain(message));
