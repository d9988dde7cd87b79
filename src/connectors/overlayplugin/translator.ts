import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Data, EventInput } from '../../events/event.js';
import { act } from '../../formats/act/act.js';
import type { LineDecoder } from '../../formats/format.js';
import type { Attempt } from '../connector.js';
import { type CombatData, combatDataSchema, FinalTotals } from './final-totals.js';
import { combatantSchema, type LineFields, STATES, stateOf } from './frames.js';
import { withRealName } from './player-alias.js';

const MAX_ACTORS = 500;
const MAX_NAMES = 2000;

const positionSchema = z.object({
  decoder: z.record(z.string(), z.unknown()).optional(),
  states: z.record(z.string(), z.string()).default({ 11: '', 260: '0' }),
  actorIds: z.array(z.string()).default([]),
  playerName: z.string().optional(),
  totals: z.string().optional(),
});

const logLineSchema = z.object({ rawLine: z.string() });

/** Turns one connection's messages into events, leaving out state that is already recorded. */
export class Translator {
  readonly #position: z.output<typeof positionSchema>;
  readonly #decoder: LineDecoder;
  readonly #actorIds: Set<string>;
  readonly #totals: FinalTotals;
  /** The names of the actors seen on this connection. */
  readonly #names = new LRUCache<string, true>({ max: MAX_NAMES });
  /** State changes recorded from a message, by line type. The matching log line may follow, and is then dropped. */
  readonly #expectedLines = new Map<string, string>();
  /** Only log lines have timestamps. Other messages are stamped with the same clock, which may be another machine's. */
  #clockOffsetMs = 0;

  constructor(
    saved: unknown,
    private readonly keepRaw: boolean,
    private readonly attempt: Attempt,
  ) {
    this.#position = positionSchema.parse(saved ?? {});
    this.#decoder = act.createDecoder({ now: Date.now() }, this.#position.decoder);
    this.#actorIds = new Set(this.#position.actorIds);
    this.#totals = new FinalTotals(this.#position.totals);
  }

  save(): Data {
    const { states, ...rest } = this.#position;
    return {
      ...rest,
      states: { ...states },
      decoder: this.#decoder.save?.(),
      actorIds: [...this.#actorIds],
      totals: this.#totals.recorded,
    };
  }

  /** Throws if the message is malformed. */
  translate(message: Data): EventInput[] {
    if (message.type === 'LogLine') return this.#logLine(logLineSchema.parse(message).rawLine);
    if (message.type === 'CombatData') {
      return this.#totals.take(combatDataSchema.parse(message)).map((frame) => this.#totalsEvent(frame));
    }
    if (Array.isArray(message.combatants)) return this.#roster(message.combatants);
    const fields = STATES.get(message.type)?.parse(message);
    return fields ? this.#stateMessage(this.#lineOf(fields)) : [];
  }

  #logLine(line: string): EventInput[] {
    const [type = '', value] = stateOf(line) ?? [];
    const isRecorded = value !== undefined && this.#expectedLines.get(type) === value;
    this.#expectedLines.delete(type);
    if (isRecorded) return [];
    const events = this.#decode(line);
    const [first] = events;
    if (typeof first?.timestamp === 'number') this.#clockOffsetMs = first.timestamp - Date.now();
    if (first && this.keepRaw) first.data = { ...first.data, raw: line };
    return events;
  }

  #stateMessage(line: string): EventInput[] {
    const [type = '', value = ''] = stateOf(line) ?? [];
    if (this.#position.states[type] === value) return [];
    this.#expectedLines.set(type, value);
    return this.#decode(line);
  }

  #roster(combatants: unknown[]): EventInput[] {
    return combatants.slice(0, MAX_ACTORS).flatMap((combatant) =>
      this.attempt('A combatant', () => {
        const fields = combatantSchema.parse(combatant);
        this.#names.set(String(fields[2]), true);
        return this.#actorIds.has(String(fields[1]).padStart(8, '0')) ? [] : this.#decode(this.#lineOf(fields));
      }),
    );
  }

  #totalsEvent({ Encounter, Combatant }: CombatData): EventInput {
    const combatants = withRealName(Combatant, this.#position.playerName, (name) => this.#names.has(name));
    return { type: 'combat_data', timestamp: this.#now(), data: { encounter: Encounter, combatants } };
  }

  #decode(line: string): EventInput[] {
    const events = this.#decoder.decode(line);
    const state = stateOf(line);
    if (state) this.#position.states[state[0]] = state[1];
    for (const event of events) this.#trackActors(event);
    return events;
  }

  #trackActors({ type, subject, data }: EventInput): void {
    const name = type === 'actor' ? data?.name : data?.sourceName;
    if (typeof name === 'string') this.#names.set(name, true);
    if (type === 'map_change') this.#actorIds.clear();
    else if (type === 'actor_removed' && subject) this.#actorIds.delete(subject);
    else if (type !== 'actor' || !subject) return;
    else if (data?.local && typeof data.name === 'string') this.#position.playerName = data.name;
    else if (this.#actorIds.size < MAX_ACTORS) this.#actorIds.add(subject);
  }

  #lineOf([type, ...fields]: LineFields): string {
    return [type, new Date(this.#now()).toISOString(), ...fields].join('|');
  }

  #now(): number {
    return Date.now() + this.#clockOffsetMs;
  }
}
