import { createHash } from 'node:crypto';
import type { Kind, RecordedEvent } from '../../events/event.js';
import { forArchives, hides, NOTHING_HIDDEN } from '../../events/privacy.js';
import { dataOf, numeric, text } from '../fields.js';
import { type FightSummary, TRAIL_MS } from '../summary.js';
import { causeToClose, opensFight } from './boundaries.js';
import { type FightState, impliedEnd, type SplitSettings, timeoutMs } from './fight-state.js';
import { givenIdOf } from './marks.js';
import { OpenFight } from './open-fight.js';
import type { SavedSplitterState, SaveValue } from './saved-events.js';
import { Scene } from './scene.js';

/** Receives the splitter's decisions, in order. */
export interface FightListener {
  /** `copies` are earlier events that the fight needs. The event that opened it follows through `added`. */
  opened(summary: FightSummary, copies: RecordedEvent[]): void;
  added(encounterId: string, event: RecordedEvent): void;
  closed(summary: FightSummary): void;
  /** Reserves the id that a producer gave its fight. Returns false if another fight has it. */
  claim(encounterId: string): boolean;
}

export const END_OF_INPUT = 'end_of_input';

const ARCHIVED_KINDS = new Set<Kind>(['combat', 'state', 'log', 'chat', 'data']);
const NEVER_ARCHIVED = forArchives(NOTHING_HIDDEN);

/**
 * Cuts one source's events into fights. It reads no clock and holds no fight's events, and what it decides depends only
 * on the events and their order, however they were batched and wherever it was saved and restored.
 */
export class Splitter {
  readonly #listener: FightListener;
  readonly #scene: Scene;
  #fight: OpenFight | undefined;
  /** The fight in which the input ended. */
  #paused: OpenFight | undefined;
  #fightChanged = false;

  constructor(listener: FightListener, saved: SavedSplitterState = new Map()) {
    this.#listener = listener;
    this.#scene = new Scene(saved);
    const fight = OpenFight.restore(saved, this.#scene);
    if (fight?.state.paused) this.#paused = fight;
    else this.#fight = fight;
  }

  get isFighting(): boolean {
    return this.#fight !== undefined;
  }

  /** The open fight so far. */
  get summary(): FightSummary | undefined {
    return this.#fight?.summary();
  }

  /**
   * How long the source must now stay silent before `close('timeout')` is due, or infinity. It is the rest of the fight's
   * timeout in event time, so that a live source and an import of its log end the fight at the same point.
   */
  silenceNeededMs(settings: SplitSettings): number {
    const state = this.#fight?.state;
    return state ? state.activeAt + timeoutMs(state, settings) - state.latestAt : Infinity;
  }

  push(event: RecordedEvent, settings: SplitSettings): void {
    if (!isArchived(event)) return;
    // IINACT has been seen to stamp lines with time zero. Such a time neither starts nor ends anything.
    if (event.timestamp > 0) {
      if (this.#paused) this.#resume(this.#paused, event, settings);
      const cause = this.#fight && causeToClose(this.#fight.state, event, this.#scene, settings);
      if (cause) this.close(cause);
      if (!this.#fight && opensFight(event, this.#scene)) this.#open(event);
    }
    this.#scene.observe(event);
    if (this.#fight) this.#add(this.#fight, event);
    else this.#scene.holdForPull(event);
  }

  /** Updates the scene while fight recording is off, so that the next recorded fight knows its actors. */
  watch(event: RecordedEvent): void {
    this.#scene.observe(event);
  }

  /** Drops a paused fight, and earlier events held for a later one: by default, all. The next `save` deletes them. */
  forgetScene(test: (event: RecordedEvent) => boolean = () => true): void {
    this.#scene.forget(test);
    this.#dropPaused();
  }

  /** Closes the open fight, if any. `cause` becomes its `endReason` unless the fight has shown a better one. */
  close(cause: string): void {
    const fight = this.#fight;
    if (!fight) return;
    if (cause === END_OF_INPUT) {
      fight.state.paused = true;
      this.#paused = fight;
    }
    this.#fight = undefined;
    this.#fightChanged = true;
    this.#listener.closed(fight.summary(fight.state.end ?? impliedEnd(fight.state, cause)));
  }

  /** Saves the values that changed since the last call. They must be serialised before the next event is pushed. */
  save(saveValue: SaveValue): void {
    this.#scene.save(saveValue);
    if (!this.#fightChanged) return;
    const fight = this.#fight ?? this.#paused;
    if (fight) fight.save(saveValue);
    else OpenFight.deleteSaved(saveValue);
    this.#fightChanged = false;
  }

  /**
   * Reopens a paused fight if `next` continues it, so that a log imported in mid-fight and again later gives one fight.
   */
  #resume(fight: OpenFight, next: RecordedEvent, settings: SplitSettings): void {
    const { state } = fight;
    this.#dropPaused();
    if (next.timestamp < state.latestAt - TRAIL_MS || causeToClose(state, next, this.#scene, settings)) return;
    state.paused = undefined;
    this.#fight = fight;
  }

  #dropPaused(): void {
    if (this.#paused) this.#fightChanged = true;
    this.#paused = undefined;
  }

  #open(event: RecordedEvent): void {
    const { source, timestamp, imported } = event;
    const copies = this.#scene.takeEventsForFight(timestamp);
    const givenId = event.type === 'combat_start' ? givenIdOf(dataOf(event)) : undefined;
    const { zone, localId } = this.#scene;
    const state: FightState = {
      id: givenId !== undefined && this.#listener.claim(givenId) ? givenId : deriveId(event),
      givenId,
      source,
      imported,
      startedAt: timestamp,
      activeAt: timestamp,
      latestAt: timestamp,
      jobId: localId === undefined ? undefined : numeric(this.#scene.announced(localId).jobId),
      // With no zone, the recording began somewhere inside the instance.
      partialStart: zone === undefined,
      eventCount: copies.length,
      droppedEvents: 0,
      deaths: 0,
      standing: 0,
      fallenIds: [],
      segments: [],
    };
    this.#locate(state);
    // Add the opening event to a copy, so that `encounter_start` has the name that this event gives the fight.
    const preview = new OpenFight(structuredClone(state), this.#scene);
    preview.add(event);
    this.#fight = new OpenFight(state, this.#scene);
    this.#listener.opened(preview.summary(), copies);
  }

  #locate(fight: FightState): void {
    const { zone } = this.#scene;
    fight.zone ??= text(zone?.name);
    fight.game ??= text(zone?.game);
    fight.territoryId ??= numeric(zone?.to);
  }

  #add(fight: OpenFight, event: RecordedEvent): void {
    if (event.type === 'map_change') this.#locate(fight.state);
    fight.add(event);
    this.#fightChanged = true;
    this.#listener.added(fight.state.id, event);
    if (fight.state.end?.trailMs === 0) this.close(fight.state.end.reason);
  }
}

/** Whether an event makes it worth creating a splitter for its lane. */
export function concernsCombat({ kind, type }: RecordedEvent): boolean {
  return kind === 'combat' || type === 'map_change' || type === 'party_change';
}

function isArchived(event: RecordedEvent): boolean {
  return (ARCHIVED_KINDS.has(event.kind) || event.type === 'gap') && !hides(NEVER_ARCHIVED, event);
}

function deriveId({ source, id, timestamp }: RecordedEvent): string {
  return createHash('sha256').update(`${source}\n${id}\n${timestamp}`).digest('hex').slice(0, 32);
}
