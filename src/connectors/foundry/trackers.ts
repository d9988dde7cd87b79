import { z } from 'zod';
import type { Data, EventInput } from '../../events/event.js';
import type { Outcome } from '../../events/payloads.js';
import { freeSource } from '../connector.js';
import type { Creatures } from './creatures.js';
import { documentsIn, numberIn, textIn } from './documents.js';
import { sceneName, type World } from './world.js';

export const GAME = 'foundry';

const fighterSchema = z.object({
  id: z.string(),
  name: z.string().optional(),
  role: z.enum(['player', 'npc']),
  initiative: z.number().optional(),
  defeated: z.boolean(),
  /** Defeated, or out of HP. */
  down: z.boolean(),
});
type Fighter = z.output<typeof fighterSchema>;

/** A started combat tracker, without the combatants that may not be recorded. */
export const trackerSchema = z.object({
  id: z.string(),
  source: z.string(),
  name: z.string(),
  round: z.number(),
  turn: z.number().optional(),
  actingId: z.string().optional(),
  fighters: z.array(fighterSchema),
});
export type Tracker = z.output<typeof trackerSchema>;

interface TrackerContext {
  world: World;
  creatures: Creatures;
  name: string;
  includePrivate: boolean;
}

/** Foundry's default turn order. A game system can override it, so the acting combatant is a best guess. */
function inTurnOrder(a: Data, b: Data): number {
  const [first, second] = [numberIn(a.initiative) ?? -Infinity, numberIn(b.initiative) ?? -Infinity];
  if (first !== second) return second - first;
  return String(a._id) < String(b._id) ? -1 : 1;
}

function progressOf(combat: Data, { creatures, includePrivate }: TrackerContext) {
  const order = documentsIn(combat.combatants)
    .sort(inTurnOrder)
    .map((combatant): Fighter | undefined => {
      const { id, name, role, hidden, hp } = creatures.ofCombatant(combatant, combat);
      if (hidden && !includePrivate) return undefined;
      const defeated = combatant.defeated === true;
      const down = defeated || (hp !== undefined && hp.value <= 0);
      return { id, name, role, initiative: numberIn(combatant.initiative), defeated, down };
    });
  const turn = numberIn(combat.turn);
  // A creature with two turns a round is still one fighter.
  const fighters = order.flatMap((fighter, index) =>
    fighter && order.findIndex((other) => other?.id === fighter.id) === index ? [fighter] : [],
  );
  return { round: numberIn(combat.round) ?? 0, turn, actingId: order[turn ?? -1]?.id, fighters };
}

/** A tracker is a fight from its first round until it is deleted, even if the GM steps back to round 0. */
export function runningTrackers(before: Tracker[], context: TrackerContext): Tracker[] {
  const { world } = context;
  const running = before.flatMap((tracker) => {
    const combat = world.find('Combat', tracker.id);
    return combat ? [{ ...tracker, ...progressOf(combat, context) }] : [];
  });
  for (const combat of world.all('Combat')) {
    const id = String(combat._id);
    if (!(Number(combat.round) >= 1) || running.some((tracker) => tracker.id === id)) continue;
    const name = textIn(combat.name) ?? sceneName(world.find('Scene', combat.scene)) ?? 'Combat';
    running.push({ id, source: freeSource(context.name, running), name, ...progressOf(combat, context) });
  }
  return running;
}

/** Adds a tracker's source, round and turn to an event, which puts the event in that tracker's fight. */
export function inTracker(tracker: Tracker | undefined, event: EventInput): EventInput {
  if (!tracker) return event;
  return { ...event, source: tracker.source, data: { ...event.data, round: tracker.round, turn: tracker.turn } };
}

function outcomeOf({ fighters }: Tracker): Outcome {
  const allDown = (role: Fighter['role']) => {
    const side = fighters.filter((fighter) => fighter.role === role);
    return side.length > 0 && side.every(({ down }) => down);
  };
  if (allDown('player')) return 'wipe';
  return allDown('npc') ? 'kill' : 'unknown';
}

function removal({ id, name }: Fighter): EventInput {
  return { type: 'actor_removed', subject: id, data: { actorId: id, name } };
}

function fighterEvents(before: Fighter | undefined, { id, name, role, initiative, defeated }: Fighter): EventInput[] {
  const events: EventInput[] = [];
  const isRevived = before?.defeated && !defeated;
  if (!before || before.name !== name || before.initiative !== initiative || isRevived) {
    events.push({ type: 'actor', subject: id, data: { actorId: id, name, role, initiative, dead: defeated } });
  }
  if (before && defeated && !before.defeated) {
    events.push({ type: 'death', subject: id, data: { targetId: id, targetName: name } });
  }
  return events;
}

function progressEvents(before: Tracker | undefined, after: Tracker): EventInput[] {
  const find = (tracker: Tracker | undefined, id: string | undefined) =>
    tracker?.fighters.find((fighter) => fighter.id === id);
  const events = [
    ...after.fighters.flatMap((fighter) => fighterEvents(find(before, fighter.id), fighter)),
    ...(before?.fighters ?? []).filter(({ id }) => !find(after, id)).map(removal),
  ];
  // Compare actors, because the turn index also changes when the order shifts around the acting combatant.
  const isSameActor =
    before?.actingId === after.actingId && (after.actingId !== undefined || before?.turn === after.turn);
  if (before?.round === after.round && isSameActor) return events;
  const data = { actorId: after.actingId, name: find(after, after.actingId)?.name };
  return [...events, { type: 'turn', kind: 'combat', subject: after.actingId, data }];
}

/** Events for the changes between two lists of trackers. `unobserved` means that they happened while disconnected. */
export function trackerEvents(before: Tracker[], after: Tracker[], unobserved: boolean): EventInput[] {
  const ends = before
    .filter(({ id }) => !after.some((tracker) => tracker.id === id))
    .flatMap((tracker) => {
      const reason = unobserved ? 'ended_unobserved' : undefined;
      const data = { mark: 'tracker', name: tracker.name, outcome: outcomeOf(tracker), reason };
      // Remove the fighters after the end, or they would carry over into the source's next fight.
      return [{ type: 'combat_end', data }, ...tracker.fighters.map(removal)].map((event) => inTracker(tracker, event));
    });
  const progress = after.flatMap((tracker) => {
    const earlier = before.find(({ id }) => id === tracker.id);
    const data = { mark: 'tracker', name: tracker.name, game: GAME, partialStart: unobserved };
    const start = earlier ? [] : [{ type: 'combat_start', data }];
    return [...start, ...progressEvents(earlier, tracker)].map((event) => inTracker(tracker, event));
  });
  return [...ends, ...progress];
}
