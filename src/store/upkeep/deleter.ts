import { codeOf } from '../../common/errors.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import { type Block, eventsOf } from '../codec/block.js';
import { sealChunks } from '../codec/chunk-writer.js';
import { pacer } from '../read/pacer.js';
import type { ChunkRecord } from '../tables/chunk-table.js';
import type { Tables } from '../tables/tables.js';

export interface DeletedCounts {
  /** From the log. */
  deleted: number;
  /** From fights and captures, which hold their own copies. */
  deletedFromArchives: number;
  /** Damaged chunks that could not be searched. */
  unreadable?: number;
}

/** Rewrites sealed chunks and archive parts without the events that match, one transaction each. */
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

  async eraseFromLog(): Promise<void> {
    const range = { afterId: 0, beforeId: this.#throughId + 1 };
    for (;;) {
      const [found = []] = this.#tables.chunks.nextSegments(this.#selection, range, false, 1);
      if (!found[0]) return;
      for (const chunk of found) this.#rewriteChunk(chunk);
      range.afterId = found[0].segment;
      await this.#pause();
    }
  }

  async eraseFromArchives(): Promise<void> {
    const { archives, transact } = this.#tables;
    for (const { id } of [...archives.list('encounters'), ...archives.list('captures')]) {
      for (const part of archives.parts(id).filter(this.#selection.admits)) {
        await this.#pause();
        if (!archives.get(id)) break;
        const { kept, gone } = this.#sort(part.bodyId);
        if (gone.length === 0) continue;
        transact(() => void archives.replacePart(id, part, sealChunks(kept)));
        this.result.deletedFromArchives += gone.length;
      }
    }
  }

  #rewriteChunk(chunk: ChunkRecord): void {
    const { chunks, gaps, transact } = this.#tables;
    const { kept, gone } = this.#sort(chunk.bodyId);
    if (gone.length === 0) return;
    transact(() => {
      chunks.replace(chunk, sealChunks(kept), gone);
      for (const { id, type } of gone) if (type === 'gap') gaps.remove(id);
    });
    this.result.deleted += gone.length;
  }

  #sort(bodyId: number): { kept: RecordedEvent[]; gone: RecordedEvent[] } {
    const block = this.#open(bodyId);
    const isGone = (event: RecordedEvent) => event.id <= this.#throughId && this.#selection.matches(event);
    if (!block || !eventsOf(block, this.#selection.fields).some(isGone)) return { kept: [], gone: [] };
    const events = eventsOf(block);
    return { kept: events.filter((event) => !isGone(event)), gone: events.filter(isGone) };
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
