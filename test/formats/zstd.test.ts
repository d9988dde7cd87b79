import { buffer } from 'node:stream/consumers';
import { describe, expect, it } from 'vitest';
import { unzstd } from '../../src/formats/zstd.js';
import { hex, join, zstdBlocks } from '../packets/build.js';

describe('a zstd stream', () => {
  const stream = join(hex('502A4D18 02000000 FFFF'), zstdBlocks(['one ', 'two ']), zstdBlocks(['three']));

  it('is read across frames, a byte at a time, past a skippable frame', async () => {
    expect(String(await buffer(unzstd([...stream].map((byte) => Buffer.of(byte)))))).toBe('one two three');
  });

  it('comes in small pieces however well it compresses', async () => {
    const runOf128KiB = hex('02001041');
    const { value } = await unzstd([join(hex('28B52FFD0038'), ...Array(10_000).fill(runOf128KiB))]).next();
    expect(value).toEqual(Buffer.alloc(131_072, 'A'));
  });

  it('fails where it was cut', async () => {
    await expect(buffer(unzstd([stream.subarray(0, -1)]))).rejects.toThrow(`ends at byte ${stream.length - 1}`);
  });
});
