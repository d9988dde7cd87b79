import { z } from 'zod';
import { poll } from '../../common/async.js';
import type { EventInput } from '../../events/event.js';
import type { ConnectorSession } from '../connector.js';
import { type GameState, gameStateSchema } from '../polled/game-state.js';
import { compareStates } from '../polled/state-changes.js';
import { digestOf, seenSchema } from '../runtime/seen.js';
import { openPlugin, XivMcpClient } from './client.js';
import type { Permissions } from './permissions.js';
import { newSales, noSalesSeen, type Sale, saleSchema, salesSchema, salesWindow } from './sales.js';
import type { XivMcpSettings } from './settings.js';
import { CHARACTER_TOOLS, GAME_STATUS } from './state-tools.js';

const positionSchema = z.object({
  state: gameStateSchema.default({}),
  sales: seenSchema.optional(),
  /** A hash of each cache's content as last recorded. Versions start again when the plugin reloads. */
  caches: z.array(z.tuple([z.string(), z.string()])).default([]),
});

const cacheListSchema = z.object({
  caches: z.array(z.object({ cache: z.string(), uri: z.string(), version: z.number() })),
});
const cacheSchema = z.object({ version: z.number().optional(), data: z.unknown() });

/** Polls game state, sales and caches over one connection, and records what has changed. */
class Poller {
  readonly #plugin: XivMcpClient;
  readonly #session: ConnectorSession;
  readonly #cacheVersions = new Map<string, number>();
  /** Sale notices that were rejected, as JSON. The plugin lists them again at every poll. */
  readonly #unreadableSales = new Set<string>();
  #position: z.output<typeof positionSchema>;

  constructor(plugin: XivMcpClient, session: ConnectorSession) {
    this.#plugin = plugin;
    this.#session = session;
    this.#position = positionSchema.safeParse(session.saved()).data ?? positionSchema.parse({});
  }

  async readState(): Promise<void> {
    const seen: GameState = (await this.#plugin.read(GAME_STATUS)) ?? {};
    if (seen.loggedIn !== false) {
      for (const tool of CHARACTER_TOOLS) Object.assign(seen, await this.#plugin.read(tool));
      if (seen.character !== undefined) seen.loggedIn = true;
    }
    const { state, events } = compareStates(this.#position.state, seen);
    this.#position = { ...this.#position, state };
    if (events.length > 0) await this.#record(events);
  }

  async readSales(): Promise<void> {
    if (this.#position.state.loggedIn === false) return;
    const imported = this.#position.sales === undefined;
    const before = this.#position.sales ?? noSalesSeen(Date.now());
    const args = salesWindow(before, Date.now());
    const reply = await this.#plugin.read({ name: 'get_sales', args, schema: salesSchema });
    if (!reply) return;
    const sales = reply.notices.flatMap((notice) => this.#readSale(notice));
    const { seen, events } = newSales(before, sales);
    this.#position = { ...this.#position, sales: seen };
    if (imported || events.length > 0) await this.#record(events, imported);
  }

  /** The plugin checks no permission on resources, so caches are read only if the player allows `get_cache_status`. */
  async readCaches(): Promise<void> {
    const list = await this.#plugin.read({ name: 'get_cache_status', schema: cacheListSchema });
    for (const { cache, uri, version } of list?.caches ?? []) {
      if (this.#cacheVersions.get(cache) === version) continue;
      const content = await this.#plugin.readResource(uri, cacheSchema);
      if (!content) continue;
      this.#cacheVersions.set(cache, version);
      const hashes = new Map(this.#position.caches);
      const [hash] = this.#session.attempt('A cache', () => [digestOf(JSON.stringify([content.data]))]);
      if (hash === undefined || hashes.get(cache) === hash) continue;
      this.#position = { ...this.#position, caches: [...hashes.set(cache, hash)] };
      await this.#record([
        { type: 'cache', subject: cache, data: { cache, version: content.version, content: content.data } },
      ]);
    }
  }

  #readSale(notice: unknown): Sale[] {
    const key = JSON.stringify(notice);
    if (this.#unreadableSales.has(key)) return [];
    const sales = this.#session.attempt('A sale', () => [saleSchema.parse(notice)]);
    if (sales.length === 0) this.#unreadableSales.add(key);
    return sales;
  }

  #record(events: EventInput[], imported = false): Promise<void> {
    return this.#session.record(events, { imported, position: this.#position });
  }
}

export async function pollPlugin(
  settings: XivMcpSettings,
  session: ConnectorSession,
  permissions: Permissions,
): Promise<void> {
  permissions.reconnected();
  const plugin = new XivMcpClient(await openPlugin(settings, session), settings, session, permissions);
  const watcher = new Poller(plugin, session);
  let slowDueAt = 0;
  await poll(settings.pollMs, session.signal, async () => {
    const isSlowDue = performance.now() >= slowDueAt;
    // Listing tools also shows that the plugin is alive when no tool may be called.
    if (isSlowDue) await plugin.listTools();
    await watcher.readState();
    if (!isSlowDue) return;
    await watcher.readSales();
    if (settings.caches) await watcher.readCaches();
    slowDueAt = performance.now() + settings.slowPollMs;
  });
}
