import { z } from 'zod';

const figures = z.record(z.string(), z.unknown());

/** One frame of running totals. */
export const combatDataSchema = z.object({
  isActive: z.union([z.boolean(), z.stringbool()]),
  Encounter: figures,
  Combatant: z.record(z.string(), figures),
});
export type CombatData = z.output<typeof combatDataSchema>;

/** Frames name no fight, but within one its figures only grow. The duration may be revised as it ends. */
function startsOver(before: CombatData, after: CombatData): boolean {
  const fell = (key: string) => Number(after.Encounter[key] || Number.NaN) < Number(before.Encounter[key]);
  const hasJustEnded = before.isActive && !after.isActive;
  return fell('damage') || (fell('DURATION') && !hasJustEnded);
}

const identityOf = ({ Encounter }: CombatData) =>
  JSON.stringify([Encounter.title, Encounter.DURATION, Encounter.damage]).slice(0, 200);

/** Picks each fight's last frame. The last totals keep coming after a fight, and again after each reconnection. */
export class FinalTotals {
  #previous: CombatData | undefined;

  /** `recorded` identifies the totals of the last fight, and is absent while one runs. It outlasts a connection. */
  constructor(public recorded: string | undefined) {}

  take(frame: CombatData): CombatData[] {
    const previous = this.#previous;
    const identity = identityOf(frame);
    const isAnotherFight = previous ? startsOver(previous, frame) : identity !== this.recorded;
    const isFinal = !frame.isActive && (this.recorded === undefined || isAnotherFight);
    this.#previous = frame;
    this.recorded = frame.isActive ? undefined : identity;
    // A fight that the next one follows within a second never gets an inactive frame.
    const cutShort = previous?.isActive && isAnotherFight ? [previous] : [];
    return [...cutShort, ...(isFinal ? [frame] : [])].filter(({ Combatant }) => Object.keys(Combatant).length > 0);
  }
}
