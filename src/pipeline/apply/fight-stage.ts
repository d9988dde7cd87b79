import { text } from '../../combat/fields.js';
import { concernsCombat, END_OF_INPUT } from '../../combat/split/splitter.js';
import type { SavedState } from '../../events/commit/commit.js';
import type { Data, RecordedEvent } from '../../events/event.js';
import type { Selection } from '../../query/filter.js';
import { mayBeDeletedBy } from '../../query/hiding.js';
import type { Command } from '../commands.js';
import { DEFAULT_FIGHT_SETTINGS, FIGHT_SETTINGS, type FightSettings } from '../commands.js';
import { Draft } from './draft.js';
import { type LaneSplitter, LaneSplitters } from './fight-splitters.js';
import { FightWriter } from './fight-writer.js';
import type { Lane, Lanes } from './lanes.js';
import type { Stage, StageFactory } from './stage.js';

/** Live events arrive a little late, so a fight stays open for at least this much silence. */
const SHORTEST_SILENCE_MS = 1000;

/** Runs a splitter for each lane, and ends the fights of sources that fall silent. */
class FightStage implements Stage {
  readonly #lanes: Lanes;
  readonly #writer: FightWriter;
  readonly #splitters: LaneSplitters;
  /** The splitters that may have a fight open, so that computing the deadline need not visit the others. */
  readonly #fighting: Set<LaneSplitter>;
  #settings: FightSettings;

  constructor(saved: SavedState, lanes: Lanes) {
    this.#lanes = lanes;
    this.#writer = new FightWriter(new Draft(0, saved));
    this.#settings = saved.get(FIGHT_SETTINGS, '') ?? DEFAULT_FIGHT_SETTINGS;
    this.#splitters = new LaneSplitters(saved, lanes, this.#writer);
    this.#fighting = new Set(this.#splitters.where(({ splitter }) => splitter.isFighting));
  }

  event(event: RecordedEvent, lane: Lane, draft: Draft): void {
    if (!this.#splitters.has(lane) && !concernsCombat(event)) return;
    this.#writer.draft = draft;
    const { splitter } = this.#splitters.use(lane, draft);
    if (this.#settings.enabled || event.imported) splitter.push(event, this.#settings);
    else {
      splitter.close('disabled');
      splitter.watch(event);
    }
  }

  endInput(input: string, draft: Draft, about?: Data): void {
    const ofInput = ({ lane }: LaneSplitter) => lane.input === input;
    this.#close(ofInput, text(about?.endReason) ?? END_OF_INPUT, draft);
    this.#splitters.markEnded(this.#splitters.where(ofInput), draft);
  }

  command(command: Command, draft: Draft): void {
    if (command.op === 'recordFights') this.#configure(command.settings, draft);
    else if (command.op === 'erase') this.#forget(mayBeDeletedBy(command.erasure), draft);
    else if (command.op === 'tick') {
      this.#close((entry) => this.#silentEnoughAt(entry, draft.now) <= draft.now, 'timeout', draft);
      if (draft.now >= (this.#settings.expiresAt ?? Infinity)) this.#configure({ enabled: false }, draft);
    }
  }

  save(draft: Draft): void {
    this.#writer.draft = draft;
    for (const entry of this.#splitters.save(draft)) {
      for (const summary of entry.splitter.summaries) this.#writer.describe(summary, true);
      if (entry.splitter.isFighting) this.#fighting.add(entry);
    }
  }

  uses(lane: Lane): boolean {
    return this.#splitters.has(lane);
  }

  deadline(now: number): number {
    let deadline = this.#settings.expiresAt ?? Infinity;
    for (const entry of this.#fighting) {
      if (entry.splitter.isFighting) deadline = Math.min(deadline, this.#silentEnoughAt(entry, now));
      else this.#fighting.delete(entry);
    }
    return deadline;
  }

  #forget({ matches }: Selection, draft: Draft): void {
    for (const { lane } of this.#splitters.where(() => true))
      this.#splitters.use(lane, draft).splitter.forgetScene(matches);
  }

  #silentEnoughAt({ lane, splitter }: LaneSplitter, now: number): number {
    return this.#lanes.silentSince(lane, now) + Math.max(SHORTEST_SILENCE_MS, splitter.silenceNeededMs(this.#settings));
  }

  #configure(changes: Partial<FightSettings>, draft: Draft): void {
    const expiresAt = changes.enabled === undefined ? this.#settings.expiresAt : changes.expiresAt;
    this.#settings = { ...this.#settings, ...changes, expiresAt };
    draft.set(FIGHT_SETTINGS, '', this.#settings);
    if (!this.#settings.enabled) this.#close(({ splitter }) => !splitter.summaries[0]?.imported, 'disabled', draft);
  }

  #close(test: (entry: LaneSplitter) => boolean, cause: string, draft: Draft): void {
    this.#writer.draft = draft;
    for (const { lane } of this.#splitters.where((entry) => entry.splitter.isFighting && test(entry))) {
      this.#splitters.use(lane, draft).splitter.close(cause);
    }
  }
}

export const fightStage: StageFactory = (saved, lanes) => new FightStage(saved, lanes);
