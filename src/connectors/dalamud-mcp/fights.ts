import { z } from 'zod';
import { EncounterDocument } from '../../formats/dalamud/encounter-document.js';
import { gapEvent } from '../connector.js';
import type { Plugin } from './plugin.js';

const PAGE_ROWS = 500;
/** Above the most that the plugin keeps of one fight. */
const MAX_ROWS = 60_000;
/** An archive that cannot be read must not hold up the fights after it. */
const MAX_FAILED_READS = 3;
const STILL_RUNNING = Number.MAX_SAFE_INTEGER;

const endedAt = z.number().nullish();
const listReply = z.object({
  encounters: z.array(z.object({ id: z.string(), endedAt })),
  archives: z.array(z.object({ encounterId: z.string(), endedAt: z.number() })).catch([]),
});
const readReply = z.looseObject({
  encounter: z.looseObject({ endedAt }),
  events: z.array(z.unknown()),
  lastId: z.number(),
  hasMore: z.boolean(),
});
const statusReply = z.object({
  enabled: z.boolean(),
  pausedByMutationGate: z.boolean().catch(false),
  archive: z.object({ pendingWrites: z.number() }).optional().catch(undefined),
});

/** Copies the fights that the plugin records, the running one as it grows. */
export class Fights {
  #held: { id: string; lastId: number; rows: unknown[]; failedReads: number } | undefined;
  /** The fight that was begun, if the last look did not find it. */
  #missingId: string | undefined;

  constructor(private readonly plugin: Plugin) {}

  /** Resolves with whether the plugin is recording fights. */
  async copy(): Promise<boolean> {
    const status = await this.plugin.ask('combat_recording_status', {}, statusReply);
    await this.#copyDue(Boolean(status?.archive?.pendingWrites));
    return status?.enabled === true && !status.pausedByMutationGate;
  }

  async #copyDue(isArchiving: boolean): Promise<void> {
    const { plugin } = this;
    const list = await plugin.ask('combat_recording_list', {}, listReply);
    if (!list) return;
    const isFirstLook = plugin.cursors.fightsEndedBy === undefined;
    const inMemory = new Map(list.encounters.map(({ id, endedAt }) => [id, endedAt ?? STILL_RUNNING]));
    const archived = list.archives.filter(({ encounterId }) => !inMemory.has(encounterId));
    // Up to a thousand old archives would crowd out the rest. They can be imported as files.
    const floor = plugin.cursors.fightsEndedBy ?? archived.reduce((latest, it) => Math.max(latest, it.endedAt), 0);
    const all = [...inMemory, ...archived.map(({ encounterId, endedAt }) => [encounterId, endedAt] as const)];
    const due = all.filter(([, endedAt]) => endedAt > floor).sort((a, b) => a[1] - b[1]);

    await plugin.record([], { fightsEndedBy: floor });
    const begun = plugin.cursors.fight?.id;
    const wasMissing = this.#missingId === begun;
    this.#missingId = due.some(([id]) => id === begun) ? undefined : begun;
    if (this.#missingId !== undefined) {
      // A fight can leave the memory before its archive is written. Given up then, it would later be copied twice.
      if (!wasMissing || isArchiving) return;
      await this.#abandon(floor);
    }
    for (const [id, endedAt] of due) {
      if (await this.#copyOne(id, isFirstLook)) continue;
      if (endedAt === STILL_RUNNING || (this.#held?.failedReads ?? 0) < MAX_FAILED_READS) return;
      await this.#abandon(endedAt);
    }
  }

  /** Resolves with whether the fight is over and done with. */
  async #copyOne(id: string, isFirstLook: boolean): Promise<boolean> {
    const { plugin } = this;
    const heldRows = this.#held?.id === id ? this.#held.rows.length : -1;
    const document = await this.#read(id);
    const endedAt = document?.encounter.endedAt ?? undefined;
    if (!document || (endedAt === undefined && document.events.length === heldRows)) return false;

    const [decoded] = plugin.attempt('A fight', () => [new EncounterDocument(document).decode()]);
    if (!decoded && endedAt !== undefined) await this.#abandon(endedAt);
    if (!decoded) return endedAt !== undefined;
    const { events, problems = [] } = decoded;
    const done = plugin.cursors.fight?.id === id ? plugin.cursors.fight : { events: 0, problems: 0 };
    // The decoder ends every fight, even one that is still going on.
    const known = endedAt === undefined ? events.slice(0, -1) : events;
    const fight = { id, events: Math.max(done.events, known.length), problems: problems.length };
    await plugin.record(
      known.slice(done.events),
      endedAt === undefined ? { fight } : { fight: undefined, fightsEndedBy: endedAt },
      {
        imported: isFirstLook && endedAt !== undefined,
        problems: problems.slice(done.problems).map(({ position, message }) => `Fight ${id}, ${position}: ${message}`),
      },
    );
    return endedAt !== undefined;
  }

  async #read(id: string) {
    if (this.#held?.id !== id) this.#held = { id, lastId: 0, rows: [], failedReads: 0 };
    const held = this.#held;
    for (;;) {
      const args = { encounterId: id, afterId: held.lastId, count: PAGE_ROWS };
      const page = await this.plugin.ask('combat_recording_read', args, readReply);
      held.failedReads = page ? 0 : held.failedReads + 1;
      if (!page) return undefined;
      const moved = page.lastId > held.lastId;
      if (moved) Object.assign(held, { lastId: page.lastId, rows: held.rows.concat(page.events) });
      if (!(moved && page.hasMore && held.rows.length < MAX_ROWS)) return { ...page, events: held.rows };
    }
  }

  #abandon(fightsEndedBy: number): Promise<void> {
    const encounterId = this.plugin.cursors.fight?.id;
    const gap = gapEvent({ reason: 'DalamudMCP could not give a fight, or the rest of one.' });
    const end = { type: 'combat_end', data: { mark: 'encounter', encounterId, reason: 'unfinished' } };
    return this.plugin.record(encounterId ? [gap, end] : [gap], { fight: undefined, fightsEndedBy });
  }
}
