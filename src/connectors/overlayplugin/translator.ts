import { z } from 'zod';
import type { Data, EventInput } from '../../events/event.js';
import { act } from '../../formats/act/act.js';
import type { LineDecoder } from '../../formats/format.js';
import type { Attempt } from '../runtime/attempt.js';
import { type CombatData, combatDataSchema, FinalTotals } from './final-totals.js';
import { combatantSchema, type LineParts, STATES, stateOf } from './frames.js';

const MAX_ACTORS = 500;

const memorySchema = z.object({
  decoder: z.record(z.string(), z.unknown()).optional(),
  states: z.record(z.string(), z.string()).default({ 11: '', 260: '0' }),
  actorIds: z.array(z.string()).default([]),
  playerName: z.string().optional(),
  totals: z.string().optional(),
});

const logLineSchema = z.object({ rawLine: z.string() });

/** Turns one connection's messages into events, leaving out what is on record already. */
export class Translator {
  readonly #memory: z.output<typeof memorySchema>;
  readonly #decoder: LineDecoder;
  readonly #actorIds: Set<string>;
  readonly #totals: FinalTotals;
  /** Changes that were recorded from a message, and whose log line may still follow. */
  readonly #linesDue = new Map<string, string>();
  /** Only lines carry a time. Other messages are put on their clock, which may be another machine's. */
  #clockOffsetMs = 0;

  constructor(
    saved: unknown,
    private readonly keepRaw: boolean,
    private readonly attempt: Attempt,
  ) {
    this.#memory = memorySchema.parse(saved ?? {});
    this.#decoder = act.createDecoder({ now: Date.now() }, this.#memory.decoder);
    this.#actorIds = new Set(this.#memory.actorIds);
    this.#totals = new FinalTotals(this.#memory.totals);
  }

  save(): Data {
    const { states, ...rest } = this.#memory;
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
    const parts = STATES.get(message.type)?.parse(message);
    return parts ? this.#stateMessage(this.#lineOf(parts)) : [];
  }

  #logLine(line: string): EventInput[] {
    const [type = '', value] = stateOf(line) ?? [];
    const isRecorded = value !== undefined && this.#linesDue.get(type) === value;
    this.#linesDue.delete(type);
    if (isRecorded) return [];
    const events = this.#decode(line);
    const [first] = events;
    if (typeof first?.timestamp === 'number') this.#clockOffsetMs = first.timestamp - Date.now();
    if (first && this.keepRaw) first.data = { ...first.data, raw: line };
    return events;
  }

  #stateMessage(line: string): EventInput[] {
    const [type = '', value = ''] = stateOf(line) ?? [];
    if (this.#memory.states[type] === value) return [];
    this.#linesDue.set(type, value);
    return this.#decode(line);
  }

  #roster(combatants: unknown[]): EventInput[] {
    return combatants.slice(0, MAX_ACTORS).flatMap((combatant) =>
      this.attempt('A combatant', () => {
        const parts = combatantSchema.parse(combatant);
        return this.#actorIds.has(String(parts[1]).padStart(8, '0')) ? [] : this.#decode(this.#lineOf(parts));
      }),
    );
  }

  #totalsEvent({ Encounter, Combatant }: CombatData): EventInput {
    const combatants = Object.entries(Combatant).map(([name, figures]) => ({
      ...figures,
      name: name === 'YOU' ? (this.#memory.playerName ?? name) : name,
    }));
    return { type: 'combat_data', timestamp: this.#now(), data: { encounter: Encounter, combatants } };
  }

  #decode(line: string): EventInput[] {
    const events = this.#decoder.decode(line);
    const state = stateOf(line);
    if (state) this.#memory.states[state[0]] = state[1];
    for (const event of events) this.#noteActors(event);
    return events;
  }

  #noteActors({ type, subject, data }: EventInput): void {
    if (type === 'map_change') this.#actorIds.clear();
    else if (type === 'actor_removed' && subject) this.#actorIds.delete(subject);
    else if (type !== 'actor' || !subject) return;
    else if (data?.local && typeof data.name === 'string') this.#memory.playerName = data.name;
    else if (this.#actorIds.size < MAX_ACTORS) this.#actorIds.add(subject);
  }

  #lineOf([type, ...fields]: LineParts): string {
    return [type, new Date(this.#now()).toISOString(), ...fields].join('|');
  }

  #now(): number {
    return Date.now() + this.#clockOffsetMs;
  }
}
