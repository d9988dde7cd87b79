import { createHash } from 'node:crypto';
import type { Kind, RecordedEvent } from '../../events/event.js';
import { forArchives, hides, NOTHING_HIDDEN } from '../../events/privacy.js';
import { dataOf, numeric, text } from '../fields.js';
import { type FightSummary, TRAIL_MS } from '../summary.js';
import { causeToClose, opensFight, returnsToKey } from './boundaries.js';
import { isOnClockOf, isOutlasted } from './clocks.js';
import { FightSlots } from './fight-slots.js';
import { type FightState, type SplitSettings, timeoutMs } from './fight-state.js';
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

const isOpen = ({ state }: OpenFight) => !state.paused && !state.away && state.leftAtId === undefined;

/**
 * Cuts one source's events into fights. It reads no clock and holds no fight's events, and what it decides depends only
 * on the events and their order, however they were batched and wherever it was saved and restored.
 */
export class Splitter {
  readonly #listener: FightListener;
  readonly #scene: Scene;
  readonly #fights: FightSlots;

  constructor(listener: FightListener, saved: SavedSplitterState = new Map()) {
    this.#listener = listener;
    this.#scene = new Scene(saved);
    this.#fights = new FightSlots(saved, this.#scene);
  }

  get isFighting(): boolean {
    return this.#fights.all.some(isOpen);
  }

  /** The open fights so far. There is more than one only while the source mixes clocks. */
  get summaries(): FightSummary[] {
    return this.#fights.all.filter(isOpen).map((fight) => fight.summary());
  }

  /**
   * How long the source must now stay silent before `close('timeout')` is due, or infinity. It is the rest of the fight's
   * timeout in event time, so that a live source and an import of its log end the fight at the same point.
   */
  silenceNeededMs(settings: SplitSettings): number {
    const open = this.#fights.all.filter(isOpen);
    if (open.length === 0) return Infinity;
    return Math.max(...open.map(({ state }) => state.activeAt + timeoutMs(state, settings) - state.latestAt));
  }

  push(event: RecordedEvent, settings: SplitSettings): void {
    if (!isArchived(event)) return;
    // IINACT has been seen to stamp lines with time zero. Such a time neither starts nor ends anything.
    const fight = event.timestamp > 0 ? this.#fightFor(event, settings) : this.#fights.all.find(isOpen);
    this.#scene.observe(event);
    if (fight) this.#add(fight, event);
    else this.#scene.holdForPull(event);
  }

  /** Updates the scene while fight recording is off, so that the next recorded fight knows its actors. */
  watch(event: RecordedEvent): void {
    this.#scene.observe(event);
  }

  /** Drops the closed fights, and earlier events held for a later one: by default, all. The next `save` deletes them. */
  forgetScene(test: (event: RecordedEvent) => boolean = () => true): void {
    this.#scene.forget(test);
    for (const fight of this.#fights.all) if (!isOpen(fight)) this.#fights.remove(fight);
  }

  /** Closes the open fights. `cause` becomes the `endReason` unless a fight has shown a better one. */
  close(cause: string): void {
    for (const fight of this.#fights.all) {
      if (isOpen(fight)) this.#close(fight, cause, cause === END_OF_INPUT ? { paused: true } : undefined);
    }
  }

  /** Saves the values that changed since the last call. They must be serialised before the next event is pushed. */
  save(saveValue: SaveValue): void {
    this.#scene.save(saveValue);
    this.#fights.save(saveValue);
  }

  /** Closes the fights that the event shows to be over, and returns the one that it continues or opens. */
  #fightFor(event: RecordedEvent, settings: SplitSettings): OpenFight | undefined {
    const fight =
      this.#openOnClockOf(event, settings) ??
      this.#resumeFor(event, settings) ??
      this.#fights.all.find((other) => isOpen(other) && !other.state.mixedClocks);
    for (const other of this.#fights.all) if (other !== fight) this.#passOver(other, event, settings);
    if (fight) {
      const cause = causeToClose(fight.state, event, this.#scene, settings);
      if (!cause) return fight;
      const mayReturn = cause === 'timeout' && !fight.state.end && !isOnClockOf(fight.state, event.timestamp, settings);
      const leavesKey = cause === 'territory_changed' && fight.state.mark === 'key' && !fight.state.end;
      this.#close(fight, cause, mayReturn ? { leftAtId: event.id } : leavesKey ? { away: true } : undefined);
    }
    return opensFight(event, this.#scene) ? this.#open(event) : undefined;
  }

  #openOnClockOf({ timestamp }: RecordedEvent, settings: SplitSettings): OpenFight | undefined {
    let nearest: OpenFight | undefined;
    for (const fight of this.#fights.all) {
      if (!isOpen(fight) || !isOnClockOf(fight.state, timestamp, settings)) continue;
      const nearestMs = nearest ? Math.abs(timestamp - nearest.state.latestAt) : Infinity;
      if (Math.abs(timestamp - fight.state.latestAt) < nearestMs) nearest = fight;
    }
    return nearest;
  }

  /**
   * Reopens the closed fight that the event continues. So a log imported in mid-fight and again later gives one fight,
   * and so does a clock or a key's dungeon that the source left and came back to.
   */
  #resumeFor(event: RecordedEvent, settings: SplitSettings): OpenFight | undefined {
    const fight = this.#fights.all.find((closed) => {
      const { state } = closed;
      if (isOpen(closed) || event.timestamp < state.latestAt - (state.paused ? TRAIL_MS : 0)) return false;
      if (state.away && !returnsToKey(state, event, this.#scene)) return false;
      return !causeToClose(state, event, this.#scene, settings);
    });
    if (!fight) return undefined;
    if (fight.state.leftAtId !== undefined) fight.state.mixedClocks = true;
    fight.state.away = undefined;
    fight.state.paused = undefined;
    fight.state.leftAtId = undefined;
    this.#markMixedClocks();
    return fight;
  }

  /** Lets time pass for a fight that the event is no part of. */
  #passOver(fight: OpenFight, event: RecordedEvent, settings: SplitSettings): void {
    const { state } = fight;
    const { timestamp } = event;
    if (state.away) {
      // The key was reset, another began, or the player stayed away.
      if (dataOf(event).mark === 'key' || timestamp >= state.activeAt + settings.silenceMs) this.#drop(fight);
    } else if ((state.paused && !state.mixedClocks) || isOutlasted(state, timestamp, settings)) this.#drop(fight);
    else if (state.otherClockAt === undefined) {
      state.otherClockAt = timestamp;
      this.#fights.markChanged(fight);
    }
  }

  #markMixedClocks(): void {
    const open = this.#fights.all.filter(isOpen);
    if (open.length < 2) return;
    for (const fight of open) {
      fight.state.mixedClocks = true;
      this.#fights.markChanged(fight);
    }
  }

  /** With `resumable`, the fight keeps its slot. */
  #close(fight: OpenFight, cause: string, resumable?: Pick<FightState, 'paused' | 'leftAtId' | 'away'>): void {
    Object.assign(fight.state, resumable);
    if (resumable) this.#fights.markChanged(fight);
    else this.#fights.remove(fight);
    this.#listener.closed(fight.finalSummary(cause));
  }

  #drop(fight: OpenFight): void {
    if (isOpen(fight)) this.#close(fight, 'timeout');
    else this.#fights.remove(fight);
  }

  /** Drops the fight that was left first or, if none was left, the smallest. */
  #freeSlot(): void {
    const [first] = this.#fights.all.toSorted(
      ({ state: a }, { state: b }) =>
        (a.leftAtId ?? Number.MAX_VALUE) - (b.leftAtId ?? Number.MAX_VALUE) || a.eventCount - b.eventCount,
    );
    if (first) this.#drop(first);
  }

  #open(event: RecordedEvent): OpenFight {
    if (this.#fights.isFull) this.#freeSlot();
    const { source, timestamp, imported } = event;
    const copies = this.#scene.takeEventsForFight(timestamp);
    const givenId = event.type === 'combat_start' ? givenIdOf(dataOf(event)) : undefined;
    const { zone, localId } = this.#scene;
    const state: FightState = {
      id: givenId !== undefined && this.#listener.claim(givenId) ? givenId : deriveId(event),
      givenId,
      source,
      imported,
      mark: zone?.arena === true && event.type !== 'combat_start' ? 'arena' : undefined,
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
      enemies: [],
      segments: [],
    };
    this.#locate(state);
    // Add the opening event to a copy, so that `encounter_start` has the name that this event gives the fight.
    const preview = new OpenFight(structuredClone(state), this.#scene);
    preview.add(event);
    const fight = new OpenFight(state, this.#scene);
    this.#fights.add(fight);
    this.#markMixedClocks();
    this.#listener.opened(preview.summary(), copies);
    return fight;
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
    fight.state.otherClockAt = undefined;
    this.#fights.markChanged(fight);
    this.#listener.added(fight.state.id, event);
    if (fight.state.end?.trailMs === 0) this.#close(fight, fight.state.end.reason);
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
