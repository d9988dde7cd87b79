import { setImmediate } from 'node:timers/promises';
import { DEATH_EVENTS, explainDeaths, findDeaths, recapEvents } from '../../combat/analysis/deaths/deaths.js';
import { isBossPull } from '../../combat/season/bosses.js';
import { CAST_BAR_EVENTS, instantCastEvents, reviewPull, showsCastBars } from '../../combat/season/review.js';
import { classify, EVIDENCE_EVENTS } from '../../combat/season/trash.js';
import type { FightSummary, PullReview } from '../../combat/summary.js';
import { SerialQueue } from '../../common/async.js';
import { AfterlogError, messageOf } from '../../common/errors.js';
import type { Commit } from '../../events/commit/commit.js';
import type { Annotation } from '../../store/tables/archive-table.js';
import type { Dependencies } from '../dependencies.js';
import { Fights } from './fights.js';

/** Long enough for a finished pull to be sealed, after which its events are much quicker to read. */
const DELAY_MS = 2000;
/** Any more are reviewed when they are asked about. */
const MAX_WAITING = 10_000;
const FIGHTS_PER_WRITE = 32;

/**
 * Adds to the summaries of finished fights what takes an analysis of their events, so that a season's progress needs no
 * events. It uses the analysis behind `combat_deaths`, which apply, with no events at hand, could not. Each node of a
 * cluster does this for itself.
 */
export class Reviews {
  readonly #deps: Dependencies;
  readonly #fights: Fights;
  readonly #waitingIds = new Set<string>();
  readonly #queue = new SerialQueue();
  readonly #stopped = new AbortController();
  #timer: NodeJS.Timeout | undefined;

  constructor(deps: Dependencies) {
    this.#deps = deps;
    this.#fights = new Fights(deps);
  }

  /** Reviews the pulls that a commit finished, once no more have finished for a while. */
  onCommit({ archives }: Commit): void {
    for (const [id, { header }] of archives) {
      if (header?.category !== 'encounters' || header.open || header.summary.trash) continue;
      if (this.#waitingIds.size < MAX_WAITING) this.#waitingIds.add(id);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => void this.#reviewWaiting(), DELAY_MS).unref();
    }
  }

  /** Seals what is committed, reviews the pulls that are waiting, and brings the store within its limits. */
  async settle(): Promise<void> {
    await this.#deps.store.settle();
    if ((await this.#reviewWaiting()) > 0) await this.#deps.store.settle();
  }

  /** Tells trash from boss pulls among the fights that Afterlog 0.1.0 stored. */
  async classifyOldFights(): Promise<void> {
    const summaries = this.#summariesOf(this.#deps.store.archives.unclassified());
    await this.#annotate(summaries, async (summary) =>
      classify(summary, await this.#fights.events(summary.id, EVIDENCE_EVENTS)),
    );
  }

  /** The reviews of these finished pulls by id, made now if need be. A pull whose events cannot be read has none. */
  async of(summaries: FightSummary[], signal?: AbortSignal): Promise<Map<string, PullReview | undefined>> {
    const reviews = new Map(summaries.map(({ id, review }) => [id, review]));
    const reviewOne = async (summary: FightSummary) => {
      signal?.throwIfAborted();
      const review = await this.#review(summary);
      reviews.set(summary.id, review);
      return { review };
    };
    await this.#annotate(
      summaries.filter(({ review }) => !review),
      reviewOne,
    );
    return reviews;
  }

  async stop(): Promise<void> {
    clearTimeout(this.#timer);
    this.#stopped.abort();
    await this.#queue.idle;
  }

  #summariesOf(ids: Iterable<string>): FightSummary[] {
    return [...ids].flatMap((id) => this.#fights.find(id)?.summary ?? []);
  }

  /** Resolves with the number of pulls, and never rejects. */
  #reviewWaiting(): Promise<number> {
    const { signal } = this.#stopped;
    return this.#queue.run(async () => {
      try {
        const pulls = this.#summariesOf(signal.aborted ? [] : this.#waitingIds).filter(isBossPull);
        this.#waitingIds.clear();
        return (await this.of(pulls, signal)).size;
      } catch (error) {
        if (!signal.aborted) this.#deps.warn(`Cannot review a pull: ${messageOf(error)}`);
        return 0;
      }
    });
  }

  async #review(summary: FightSummary): Promise<PullReview> {
    const fights = this.#fights;
    const withBars = await fights.load(summary, CAST_BAR_EVENTS);
    const withCasts = showsCastBars(withBars)
      ? withBars
      : withBars.with(await fights.events(summary.id, instantCastEvents(summary)));
    if (summary.deaths === 0) return reviewPull(withCasts, undefined);
    const withDeaths = await fights.load(summary, DEATH_EVENTS);
    const deaths = findDeaths(withDeaths, { includeNpcs: false });
    const [first, last] = [deaths.slice(0, 1), deaths.at(-1)];
    const { events } = await fights.eventsToAnalyse(summary, recapEvents(first, 0));
    const [firstDeath] = explainDeaths(withDeaths.with(events), first, 0);
    return reviewPull(withCasts, firstDeath, last && withDeaths.elapsedMs(last.event));
  }

  async #annotate(summaries: FightSummary[], keysOf: (summary: FightSummary) => Promise<Partial<FightSummary>>) {
    for (let start = 0; start < summaries.length; start += FIGHTS_PER_WRITE) {
      const annotations: Annotation[] = [];
      for (const summary of summaries.slice(start, start + FIGHTS_PER_WRITE)) {
        try {
          annotations.push({ id: summary.id, count: summary.eventCount, keys: await keysOf(summary) });
        } catch (error) {
          // A fight that is damaged, too large or just removed must not fail the others.
          if (!(error instanceof AfterlogError)) throw error;
        }
        await setImmediate();
      }
      this.#save(annotations);
    }
  }

  #save(annotations: Annotation[]): void {
    if (this.#deps.configuration.problem) return;
    try {
      this.#deps.store.annotateArchives(annotations);
    } catch {
      // Reading must work on a full disk. What was not saved is worked out again.
    }
  }
}
