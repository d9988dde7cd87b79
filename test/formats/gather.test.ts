import { describe, expect, it } from 'vitest';
import { gather } from '../../src/formats/gather.js';

async function* pieces(then) {
  yield Buffer.from('one ');
  yield Buffer.from('two');
  await then();
}

describe('gathered pieces', () => {
  it('are handed on when the input goes quiet', async () => {
    const { value } = await gather(pieces(() => new Promise(() => {}))).next();
    expect(String(value)).toBe('one two');
  });

  it('are handed on before a failure', async () => {
    const gathered = gather(pieces(() => Promise.reject(new Error('cut'))));
    expect(String((await gathered.next()).value)).toBe('one two');
    await expect(gathered.next()).rejects.toThrow('cut');
  });
});
