import { isDeepStrictEqual } from 'node:util';
import { AfterlogError } from '../../common/errors.js';
import type { Receipt } from '../../events/commit/batch.js';
import { type ApplySource, stateNamespace } from '../../events/commit/commit.js';
import { FULL_ROOM, ROOM, type Room } from '../../events/commit/room.js';
import type { NewEvent } from '../../events/event.js';
import { timestampNote } from '../../events/timestamp-units.js';
import { PENDING_DELETIONS } from '../../query/hiding.js';
import type { Command } from '../commands.js';
import type { AppliedGroup, Entry, EventsOperation } from '../journal.js';
import { captureStage } from './capture-stage.js';
import { Draft } from './draft.js';
import { fightStage } from './fight-stage.js';
import type { Lane, Lanes } from './lanes.js';
import { checkSequence, trimProducers } from './retries.js';
import type { Stage, StageFactory } from './stage.js';
import { Throttle } from './throttle.js';
import { TypeGate } from './type-gate.js';

/** In the order in which they see each event. */
const STAGES: StageFactory[] = [fightStage, captureStage];

const emptyReceipt = (): Receipt => ({
  stored: 0,
  throttled: 0,
  duplicates: 0,
  rejected: [],
  lastId: 0,
  archiveIds: [],
});

/** The deterministic step: the same entries on the same stored state give the same commit. */
export class Applier {
  readonly #store: ApplySource;
  readonly #lanes: Lanes;
  readonly #gate: TypeGate;
  readonly #throttle: Throttle;
  readonly #stages: Stage[];
  /** Events of the current batch that the throttle is still holding. */
  readonly #withheld = new Set<NewEvent>();
  #draft: Draft;

  constructor(store: ApplySource, lanes: Lanes) {
    this.#store = store;
    this.#lanes = lanes;
    this.#draft = new Draft(store.lastId, store.state, store.state.get(ROOM, ''));
    this.#gate = new TypeGate(store);
    this.#stages = STAGES.map((create) => create(store.state, lanes));
    this.#throttle = new Throttle(store.state, lanes, (merged, last, lane) => {
      this.#withheld.delete(last);
      this.#record(merged, lane);
    });
  }

  /** If the commit is then not written, this applier's memory is ahead of the store and it must be replaced. */
  apply(group: Entry[], now = group.at(-1)?.receivedAt ?? 0): AppliedGroup {
    const draft = new Draft(this.#store.lastId, this.#store.state, this.#draft.room);
    this.#draft = draft;
    const results = group.map((entry) => ({ ticket: entry.ticket, result: this.#applyEntry(entry) }));
    this.#throttle.trim(draft);
    for (const stage of this.#stages) stage.save(draft);
    const deadline = Math.min(this.#throttle.deadline, ...this.#stages.map((stage) => stage.deadline(now)));
    this.#lanes.prune((lane) => this.#throttle.uses(lane) || this.#stages.some((stage) => stage.uses(lane)));
    return { commit: draft.takeCommit(), results, deadline };
  }

  #applyEntry(entry: Entry): Receipt | AfterlogError {
    const receipt = emptyReceipt();
    this.#draft.commit.receivedAt = entry.receivedAt;
    try {
      if (entry.op !== 'events') this.#applyCommand(entry);
      else if (checkSequence(entry, this.#draft, receipt)) this.#applyEvents(entry, receipt);
      else receipt.duplicates = entry.events.length;
    } catch (error) {
      if (error instanceof AfterlogError) return error;
      throw error;
    }
    receipt.lastId = this.#draft.lastId;
    receipt.archiveIds = this.#draft.takeTouchedArchives();
    return receipt;
  }

  #applyEvents({ input, source, events, problems, draining, last, about }: EventsOperation, receipt: Receipt): void {
    const draft = this.#draft;
    this.#lanes.setDraining(input, draining === true);
    if (problems.count > 0) this.#countRejected(source, problems.count, problems.last);

    let lane: Lane | undefined;
    this.#withheld.clear();
    for (const [index, event] of events.entries()) {
      if (lane?.source !== event.source) lane = this.#lanes.get(input, event.source);
      lane.heardAt = draft.now;
      const note = timestampNote(event.timestamp);
      if (note) this.#addNote(event.source, note, receipt);
      // A held value belongs to the run that this event ends.
      if (event.type === 'process_exit') this.#throttle.flush(draft, input);
      else if (event.type === 'mark' && event.kind === 'recorder') this.#throttle.flush(draft, event.imported && input);
      const message = this.#gate.rejectionOf(event, draft);
      if (message) {
        receipt.rejected.push({ index, message });
        this.#countRejected(event.source, 1, message);
      } else if (this.#throttle.passes(event, lane, this.#gate.throttleMs, draft)) this.#record(event, lane);
      else this.#withheld.add(event);
    }
    if (last) {
      this.#throttle.flush(draft, input);
      for (const stage of this.#stages) stage.endInput(input, draft, about);
    }

    for (const event of this.#withheld) draft.source(event.source).throttled++;
    receipt.throttled = this.#withheld.size;
    receipt.stored = events.length - receipt.throttled - receipt.rejected.length;
  }

  #applyCommand(command: Command): void {
    const draft = this.#draft;
    if (command.op === 'tick') {
      this.#lanes.rewindTo(draft.now);
      this.#throttle.tick(this.#gate.throttleMs, draft);
    } else if (command.op === 'start') this.#start(command.room ?? FULL_ROOM, draft);
    else if (command.op === 'set') draft.set(stateNamespace(command.space), command.key, command.value);
    else if (command.op === 'pin') draft.archive(command.archiveId).pinned = command.pinned;
    else if (command.op === 'collect') this.#gate.configure(command.settings, draft);
    if (command.op === 'stop' || command.op === 'collect' || command.op === 'erase') this.#throttle.flush(draft);
    if (command.op === 'erase')
      draft.set(PENDING_DELETIONS, command.id, { ...command.erasure, throughId: draft.lastId });
    for (const stage of this.#stages) stage.command(command, draft);
  }

  #start(room: Room, draft: Draft): void {
    this.#lanes.start(draft.now);
    if (!isDeepStrictEqual(room, draft.room)) draft.set(ROOM, '', room);
    draft.room = room;
    trimProducers(draft);
  }

  #record(event: NewEvent, lane: Lane): void {
    const recorded = this.#draft.append(event);
    const activity = this.#draft.source(event.source);
    activity.stored++;
    activity.live ||= !event.imported;
    for (const stage of this.#stages) stage.event(recorded, lane, this.#draft);
  }

  /** Tells the sender, and shows the note in the source's status ahead of any other problem of this commit. */
  #addNote(source: string, note: string, receipt: Receipt): void {
    receipt.notes ??= [];
    if (!receipt.notes.includes(note)) receipt.notes.push(note);
    const activity = this.#draft.source(source);
    const { lastProblem } = activity;
    if (!lastProblem?.includes(note)) activity.lastProblem = lastProblem ? `${note} ${lastProblem}` : note;
  }

  #countRejected(source: string, count: number, message: string | undefined): void {
    const activity = this.#draft.source(source);
    activity.rejected += count;
    activity.lastProblem = message;
  }
}
