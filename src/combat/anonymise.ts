import type { Data, RecordedEvent } from '../events/event.js';
import { Roster } from './analysis/roster.js';
import { dataOf, text } from './fields.js';
import { mayBePlayer, memberIdsOf } from './roles.js';

const ID_AND_NAME_KEYS = [
  ['sourceId', 'sourceName'],
  ['targetId', 'targetName'],
  ['actorId', 'name'],
  ['attackerId', 'attackerName'],
  ['ownerId', 'ownerName'],
] as const;

/** Only keys known to identify nobody are kept, since a raw line or a producer's own key could hold anything. */
const NON_IDENTIFYING_KEYS = new Set(
  `actionId actionName actionType statusId statusName amount critical directHit periodic unattributed absorbed blocked
  parried environmental overkill overheal hp hpBefore hpAfter maxHp hpInPercent shieldPercent sequence reason durationMs
  targetCount stacks param debuff role hostile job jobId level local npcId targetable mark game outcome from to
  territoryId partialStart prePull round turn bossId difficulty groupSize missed x y sourceX sourceY team arena
  instantKill redirected autoAttack limitBreak otherActionId otherActionName attackActionId attackActionName`.split(
    /\s+/,
  ),
);
const KEPT_TYPES = new Set(['map_change', 'party_change', 'gap']);
const NAMED_AFTER_PLACE = new Set(['map_change', 'combat_start', 'combat_end']);

interface Alias {
  id: string;
  name: string;
}

/** Gives an alias to each player and pet. Their ids identify a player as surely as their names do. */
function aliasesFor(events: readonly RecordedEvent[]): Map<string, Alias> {
  const roster = new Roster(events);
  const mentioned = events.flatMap((event) =>
    [...memberIdsOf(dataOf(event)), text(dataOf(event).attackerId) ?? []].flat(),
  );
  const aliases = new Map<string, Alias>();
  const counts = { Player: 0, Pet: 0 };
  for (const id of new Set([...roster.all().map((actor) => actor.id), ...mentioned])) {
    const actor = roster.get(id);
    const title = mayBePlayer(actor?.role) ? 'Player' : actor?.role === 'pet' ? 'Pet' : undefined;
    if (title) aliases.set(id, { id: `${title.toLowerCase()}-${++counts[title]}`, name: `${title} ${counts[title]}` });
  }
  // Some NPCs, such as a boss's copies of the raid, go by a player's name.
  const byName = new Map(
    roster.all().flatMap(({ id, name, role }) => (name && role === 'player' ? [[name, aliases.get(id)] as const] : [])),
  );
  for (const { id, name } of roster.all()) {
    const namesake = aliases.has(id) || name === undefined ? undefined : byName.get(name);
    if (namesake) aliases.set(id, { id, name: namesake.name });
  }
  return aliases;
}

function anonymousData(event: RecordedEvent, aliases: Map<string, Alias>): Data {
  const data = dataOf(event);
  const kept = Object.fromEntries(Object.entries(data).filter(([key]) => NON_IDENTIFYING_KEYS.has(key)));
  if (event.type === 'party_change') return { memberIds: memberIdsOf(data).map((id) => aliases.get(id)?.id ?? id) };
  // A gap's reason may name a file or a host.
  if (event.type === 'gap') return { ...kept, reason: 'source outage' };
  if (NAMED_AFTER_PLACE.has(event.type)) return { ...kept, name: data.name };
  for (const [idKey, nameKey] of ID_AND_NAME_KEYS) {
    const id = text(data[idKey]) ?? text(data[nameKey]);
    const alias = id === undefined ? undefined : aliases.get(id);
    kept[idKey] = alias?.id ?? data[idKey];
    kept[nameKey] = data[nameKey] === undefined ? undefined : (alias?.name ?? data[nameKey]);
  }
  // The role can no longer be inferred from the id, so state it.
  if (event.type === 'actor' && text(kept.actorId)?.startsWith('player-')) kept.role ??= 'player';
  return kept;
}

/** A fight that is safe to share: players and pets renamed, and no chat, raw lines or anything else that is free text. */
export function anonymise(events: readonly RecordedEvent[]): RecordedEvent[] {
  const aliases = aliasesFor(events);
  return events
    .filter((event) => event.kind === 'combat' || KEPT_TYPES.has(event.type))
    .map((event) => {
      const data = anonymousData(event, aliases);
      const subject = [data.actorId, data.targetId, data.sourceId].find(
        (id) => id !== undefined && id === (aliases.get(event.subject ?? '')?.id ?? event.subject),
      );
      return { ...event, source: 'anonymous', subject: text(subject), data };
    });
}
