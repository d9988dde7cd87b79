import { createHash } from 'node:crypto';

/** Stands in for a text that is too long, or too private, to remember. */
export const digestOf = (text: string) => createHash('sha256').update(text).digest('base64');
