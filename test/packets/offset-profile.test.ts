import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { OffsetProfile } from '../../src/packets/offset-profile.js';
import { be32, hex, join, u8, u16, u32, zeros } from './build.js';

const noise = (seed, length) => createHash('sha256').update(String(seed)).digest().subarray(0, length);

function profile(count, make) {
  const offsets = new OffsetProfile();
  for (let index = 0; index < count; index++) offsets.add(make(index));
  return offsets.spans();
}

describe('an offset profile', () => {
  it.each([20, 700])('tells counters from constants and noise in %i packets', (count) => {
    expect(profile(count, (n) => join(u32(n + 5), hex('CAFEF00D'), noise(n, 4), u16(n * 2), u16(n + 9)))).toMatchObject(
      [
        { offset: 0, kind: 'counter', type: 'u32', endian: 'little', first: 5, last: count + 4, step: 1 },
        { offset: 4, kind: 'constant', hex: 'CAFEF00D' },
        { offset: 8, length: 4, kind: 'varies', examples: { length: 3 } },
        { offset: 12, kind: 'counter', type: 'u16', step: 2 },
        { offset: 14, kind: 'counter', type: 'u16', step: 1 },
      ],
    );
  });

  it.each([
    ['a big-endian number', (n) => join(be32(250 + n), zeros(4)), { offset: 0, type: 'u32', endian: 'big', step: 1 }],
    [
      'a clock with uneven steps',
      (n) => u32(1_700_000_000 + n * 900 + noise(n, 1)[0]),
      { offset: 0, type: 'u32', step: undefined },
    ],
    ['a byte that wraps', (n) => join(hex('77'), u8(240 + n), hex('77')), { offset: 1, type: 'u8', step: 1 }],
    ['steps of 1000', (n) => u32(n * 1000), { offset: 0, type: 'u32', step: 1000 }],
    ['a counter after noise', (n) => join(noise(n, 2), u16(n)), { offset: 2, type: 'u16', step: 1 }],
  ])('finds %s', (_, make, counter) => {
    expect(profile(40, make).filter(({ kind }) => kind === 'counter')).toMatchObject([counter]);
  });

  it.each([
    ['a countdown', (n) => u32(1000 - n)],
    ['two values in turn', (n) => u8(n % 2 ? 200 : 72)],
    ['a flag that is set once', (n) => u8(Number(n > 20))],
  ])('takes %s for no counter', (_, make) => {
    expect(profile(40, make).map(({ kind }) => kind)).not.toContain('counter');
  });

  it.each([130, 131, 200, 250, 260, 500])('takes a number that falls by %i for no counter', (step) => {
    for (const write of [u16, u32, be32]) {
      const kinds = profile(6, (n) => join(hex('77'), write(5 * step + 220 - n * step))).map(({ kind }) => kind);
      expect(kinds).not.toContain('counter');
    }
  });

  it('says how many packets reach an offset that not all do', () => {
    expect(profile(5, (n) => hex(n < 2 ? 'AABBCC' : 'AA'))).toEqual([
      { offset: 0, length: 1, kind: 'constant', hex: 'AA' },
      { offset: 1, length: 2, kind: 'constant', hex: 'BBCC', packets: 2 },
    ]);
  });
});
