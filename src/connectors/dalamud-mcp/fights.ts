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
const count = z.number().optional().catch(undefined);
const statusReply = z.object({
  enabled: z.boolean(),
  pausedByMutationGate: z.boolean().catch(false),
  activeEncounterId: z.string().optional().catch(undefined),
  retainedEncounters: count,
  EvictedEncounters: count,
  archive: z.object({ pendingWrites: count, savedFiles: count }).optional().catch(undefined),
  // Totals since the plugin was loaded.
  droppedPackets: z.number().catch(0),
  invalidPackets: z.number().catch(0),
});
type Status = z.output<typeof statusReply>;

/** Changes whenever a fight begins, ends or is archived. Undefined if the status does not tell. */
function listVersionOf(status: Status | undefined): string | undefined {
  if (status?.retainedEncounters === undefined) return undefined;
  const { activeEncounterId, retainedEncounters, EvictedEncounters, archive } = status;
  return JSON.stringify([activeEncounterId, retainedEncounters, EvictedEncounters, archive]);
}

/** Copies the fights that the plugin records, including the running fight as it grows. */
export class FightCopier {
  #current: { id: string; lastId: number; rows: unknown[]; failedReads: number } | undefined;
  /** The id of the partly copied fight, if the last poll did not list it. */
  #missingId: string | undefined;
  #listed: { version: string; list: z.output<typeof listReply> } | undefined;

  constructor(private readonly plugin: DalamudMcpClient) {}

  /** Resolves with whether the plugin is recording fights. */
  async copy(): Promise<boolean> {
    const status = await this.plugin.call('combat_recording_status', {}, statusReply);
    // A gap belongs to a fight only between its start and its end, either of which this poll may copy.
    if (status && this.plugin.cursors.fight) await this.#recordLoss(status);
    await this.#copyDue(status);
    if (status) await this.#recordLoss(status);
    return status?.enabled === true && !status.pausedByMutationGate;
  }

  #recordLoss({ droppedPackets, invalidPackets, retainedEncounters }: Status): Promise<void> {
    const lostPackets = droppedPackets + invalidPackets;
    // What was lost before the first poll matters only if there are fights to copy from that time.
    const missed = lostPackets - (this.plugin.cursors.lostPackets ?? (retainedEncounters ? 0 : lostPackets));
    const reason = 'DalamudMCP dropped combat packets, or could not read them.';
    return this.plugin.record(missed > 0 ? [gapEvent({ reason, missed })] : [], { lostPackets });
  }

  /** The list names up to a thousand archives and is built inside the game, so it is fetched only when it has changed. */
  async #list(status: Status | undefined) {
    const version = listVersionOf(status);
    if (this.#listed && this.#listed.version === version) return this.#listed.list;
    const list = await this.plugin.call('combat_recording_list', {}, listReply);
    this.#listed = list && version ? { version, list } : undefined;
    return list;
  }

  async #copyDue(status: Status | undefined): Promise<void> {
    const { plugin } = this;
    const list = await this.#list(status);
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
      if (!wasMissing || status?.archive?.pendingWrites) return;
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

    // The list that was kept may still show this fight as running.
    if (endedAt !== undefined) this.#listed = undefined;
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
