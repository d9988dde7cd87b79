import { z } from 'zod';
import { EncounterDocument } from '../../formats/dalamud/encounter-document.js';
import { gapEvent } from '../connector.js';
import type { DalamudMcpClient } from './client.js';

const PAGE_ROWS = 500;
/** More rows than the plugin keeps for one fight. */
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

/** Copies the fights that the plugin records, including the running fight as it grows. */
export class FightCopier {
  #current: { id: string; lastId: number; rows: unknown[]; failedReads: number } | undefined;
  /** The id of the partly copied fight, if the last poll did not list it. */
  #missingId: string | undefined;

  constructor(private readonly plugin: DalamudMcpClient) {}

  /** Resolves with whether the plugin is recording fights. */
  async copy(): Promise<boolean> {
    const status = await this.plugin.call('combat_recording_status', {}, statusReply);
    await this.#copyDue(Boolean(status?.archive?.pendingWrites));
    return status?.enabled === true && !status.pausedByMutationGate;
  }

  async #copyDue(isArchiving: boolean): Promise<void> {
    const { plugin } = this;
    const list = await plugin.call('combat_recording_list', {}, listReply);
    if (!list) return;
    const isFirstPoll = plugin.cursors.fightsEndedBy === undefined;
    const inMemory = new Map(list.encounters.map(({ id, endedAt }) => [id, endedAt ?? STILL_RUNNING]));
    const archived = list.archives.filter(({ encounterId }) => !inMemory.has(encounterId));
    // The first poll skips existing archives, which can be imported: up to a thousand would crowd out other data.
    const floor = plugin.cursors.fightsEndedBy ?? archived.reduce((latest, it) => Math.max(latest, it.endedAt), 0);
    const all = [...inMemory, ...archived.map(({ encounterId, endedAt }) => [encounterId, endedAt] as const)];
    const due = all.filter(([, endedAt]) => endedAt > floor).sort((a, b) => a[1] - b[1]);

    await plugin.record([], { fightsEndedBy: floor });
    const startedId = plugin.cursors.fight?.id;
    const wasMissing = this.#missingId === startedId;
    this.#missingId = due.some(([id]) => id === startedId) ? undefined : startedId;
    if (this.#missingId !== undefined) {
      // A fight can leave the plugin's memory before its archive is written. Abandoning it in that interval would cause
      // it to be copied twice.
      if (!wasMissing || isArchiving) return;
      await this.#abandon(floor);
    }
    for (const [id, endedAt] of due) {
      if (await this.#copyOne(id, isFirstPoll)) continue;
      if (endedAt === STILL_RUNNING || (this.#current?.failedReads ?? 0) < MAX_FAILED_READS) return;
      await this.#abandon(endedAt);
    }
  }

  /** Resolves with true if the fight has ended and needs no more copying. */
  async #copyOne(id: string, isFirstPoll: boolean): Promise<boolean> {
    const { plugin } = this;
    const knownRows = this.#current?.id === id ? this.#current.rows.length : -1;
    const document = await this.#read(id);
    const endedAt = document?.encounter.endedAt ?? undefined;
    if (!document || (endedAt === undefined && document.events.length === knownRows)) return false;

    const [decoded] = plugin.session.attempt('A fight', () => [new EncounterDocument(document).decode()]);
    if (!decoded && endedAt !== undefined) await this.#abandon(endedAt);
    if (!decoded) return endedAt !== undefined;
    const { events, problems = [] } = decoded;
    const done = plugin.cursors.fight?.id === id ? plugin.cursors.fight : { events: 0, problems: 0 };
    // The decoder always appends an end event, which must be dropped while the fight is running.
    const known = endedAt === undefined ? events.slice(0, -1) : events;
    const fight = { id, events: Math.max(done.events, known.length), problems: problems.length };
    await plugin.record(
      known.slice(done.events),
      endedAt === undefined ? { fight } : { fight: undefined, fightsEndedBy: endedAt },
      {
        imported: isFirstPoll && endedAt !== undefined,
        problems: problems.slice(done.problems).map(({ position, message }) => `Fight ${id}, ${position}: ${message}`),
      },
    );
    return endedAt !== undefined;
  }

  async #read(id: string) {
    if (this.#current?.id !== id) this.#current = { id, lastId: 0, rows: [], failedReads: 0 };
    const current = this.#current;
    for (;;) {
      const args = { encounterId: id, afterId: current.lastId, count: PAGE_ROWS };
      const page = await this.plugin.call('combat_recording_read', args, readReply);
      current.failedReads = page ? 0 : current.failedReads + 1;
      if (!page) return undefined;
      const moved = page.lastId > current.lastId;
      if (moved) Object.assign(current, { lastId: page.lastId, rows: current.rows.concat(page.events) });
      if (!(moved && page.hasMore && current.rows.length < MAX_ROWS)) return { ...page, events: current.rows };
    }
  }

  #abandon(fightsEndedBy: number): Promise<void> {
    const encounterId = this.plugin.cursors.fight?.id;
    const gap = gapEvent({ reason: 'DalamudMCP could not give a fight, or the rest of one.' });
    const end = { type: 'combat_end', data: { mark: 'encounter', encounterId, reason: 'unfinished' } };
    return this.plugin.record(encounterId ? [gap, end] : [gap], { fight: undefined, fightsEndedBy });
  }
}
