declare module 'zstd-codec' {
  export interface Simple {
    compress(content: Uint8Array, level: number): Uint8Array | null;
    decompress(frame: Uint8Array): Uint8Array | null;
  }

  export const ZstdCodec: {
    run(onReady: (zstd: { Simple: new () => Simple }) => void): void;
  };
}
