import { createHash, type Hash } from 'node:crypto';

/** The hash of a file's first `offset` bytes. */
export type Checkpoint = [offset: number, digest: string];

const FIRST_CHECKPOINT_BYTES = 32;
const DIGEST_LENGTH = 22;

/** A running hash of the bytes read. Checkpoints at each power of two let a different file be ruled out early. */
export class Fingerprint {
  offset = 0;
  checkpoints: Checkpoint[] = [];
  #hash: Hash = createHash('sha256');

  get current(): Checkpoint {
    return [this.offset, this.#hash.copy().digest('base64url').slice(0, DIGEST_LENGTH)];
  }

  update(bytes: Buffer): void {
    for (let rest = bytes; rest.length > 0; ) {
      const next = FIRST_CHECKPOINT_BYTES * 2 ** this.checkpoints.length;
      const piece = rest.subarray(0, next - this.offset);
      this.#hash.update(piece);
      this.offset += piece.length;
      rest = rest.subarray(piece.length);
      if (this.offset === next) this.checkpoints.push(this.current);
    }
  }

  copy(): Fingerprint {
    const copy = new Fingerprint();
    copy.offset = this.offset;
    copy.checkpoints = [...this.checkpoints];
    copy.#hash = this.#hash.copy();
    return copy;
  }
}
