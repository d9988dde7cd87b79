import { codeOf } from '../../common/errors.js';
import type { Selection } from '../../query/filter.js';
import type { Block } from '../codec/block.js';
import { type EventRef, refsOf, sealChunks } from '../codec/chunk-writer.js';
import { pacer } from '../read/pacer.js';
import { ARCHIVE_CATEGORIES, mayHold } from '../tables/archive-table.js';
import type { ChunkRecord } from '../tables/chunk-table.js';
import type { Tables } from '../tables/tables.js';

export interface DeletedCounts {
  /** Events deleted from the log. */
  deleted: number;
  /** Events deleted from fights and captures, which hold their own copies. */
  deletedFromArchives: number;
  /** Damaged chunks that could not be searched. */
  unreadable?: number;
}

/** Rewrites the chunks of the log and the archives without the matching events, in one transaction per chunk. */
export class Deleter {
  readonly result: DeletedCounts = { deleted: 0, deletedFromArchives: 0 };
  readonly #tables: Tables;
  readonly #selection: Selection;
  readonly #throughId: number;
  readonly #pause = pacer();

  /** All events up to `throughId` must be sealed. */
  constructor(tables: Tables, selection: Selection, throughId: number) {
    this.#tables = tables;
    this.#selection = selection;
    this.#throughId = throughId;
  }

  async deleteFromLog(): Promise<void> {
    const range = { afterId: 0, beforeId: this.#throughId + 1 };
    for (;;) {
      const [found = []] = this.#tables.chunks.nextSegments(this.#selection, range, false, 1);
      if (!found[0]) return;
      for (const chunk of found) this.#rewriteChunk(chunk);
      range.afterId = found[0].segment;
      await this.#pause();
    }
  }

  async deleteFromArchives(): Promise<void> {
    const { archives, transact } = this.#tables;
    for (const { id } of ARCHIVE_CATEGORIES.flatMap((category) => archives.list(category))) {
      for (const chunk of archives.chunks(id).filter((listed) => mayHold(listed, this.#selection))) {
        await this.#pause();
        if (!archives.get(id)) break;
        const { kept, deleted } = this.#partition(chunk.bodyId);
        if (deleted.length === 0) continue;
        transact(() => void archives.replaceChunk(id, chunk, sealChunks(kept)));
        this.result.deletedFromArchives += deleted.length;
      }
    }
  }

  #rewriteChunk(chunk: ChunkRecord): void {
    const { chunks, gaps, transact } = this.#tables;
    const { kept, deleted } = this.#partition(chunk.bodyId);
    if (deleted.length === 0) return;
    transact(() => {
      chunks.replace(chunk, sealChunks(kept), deleted);
      for (const { id, type } of deleted) if (type === 'gap') gaps.remove(id);
    });
    this.result.deleted += deleted.length;
  }

  #partition(bodyId: number): { kept: EventRef[]; deleted: EventRef[] } {
    const [block, kept, deleted] = [this.#open(bodyId), [] as EventRef[], [] as EventRef[]];
    if (!block) return { kept, deleted };
    const read = block.reader(this.#selection.fields);
    for (const event of refsOf(block)) {
      (event.id <= this.#throughId && this.#selection.matches(read(event.row)) ? deleted : kept).push(event);
    }
    return { kept, deleted };
  }

  #open(bodyId: number): Block | undefined {
    try {
      return this.#tables.bodies.openFromDisk(bodyId);
    } catch (error) {
      if (codeOf(error) !== 'corrupt_data') throw error;
      this.result.unreadable = (this.result.unreadable ?? 0) + 1;
      return undefined;
    }
  }
}
