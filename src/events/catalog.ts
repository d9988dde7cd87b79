import { KINDS, type Kind } from './event.js';

/** State that changes many times a second, where only the latest value matters. Only these types are throttled. */
export const CONTINUOUS = ['hp_change', 'mp_change', 'gp_change', 'target_hp_change', 'player_move'];

const TYPES: Record<Kind, string[]> = {
  chat: ['chat'],
  combat: [
    'damage',
    'heal',
    'miss',
    'absorb',
    'cast_start',
    'cast_stop',
    'cast',
    'interrupt',
    'dispel',
    'status_gain',
    'status_loss',
    'death',
    'feigned_death',
    'actor',
    'actor_removed',
    'hp',
    'targetable',
    'combat_start',
    'combat_end',
  ],
  state: [
    ...CONTINUOUS,
    'job_change',
    'target_change',
    'focus_target_change',
    'combat_damage',
    'map_change',
    'mount_change',
    'duty_update',
    'fate_update',
    'nearby_enemy',
    'nearby_player',
    'party_change',
  ],
  packet: ['packet'],
  log: ['log', 'battle_text'],
  telemetry: ['metric', 'span'],
  data: ['push'],
  recorder: ['encounter_start', 'encounter_end', 'source_up', 'source_down', 'gap'],
};

/** Types that Afterlog stores itself, but that have no kind of their own because a game may use the same name. */
const OWN_TYPES = ['mark', 'process_start', 'process_exit'];

const KIND_OF_TYPE = new Map(KINDS.flatMap((kind) => TYPES[kind].map((type) => [type, kind] as const)));
export const BUILT_IN_TYPES = [...KIND_OF_TYPE.keys()];
const continuous = new Set(CONTINUOUS);

export function kindOf(type: string): Kind {
  return KIND_OF_TYPE.get(type) ?? 'data';
}

export function isBuiltIn(type: string): boolean {
  return KIND_OF_TYPE.has(type) || OWN_TYPES.includes(type);
}

export function isContinuous(event: { kind: Kind; type: string }): boolean {
  return event.kind === 'state' && continuous.has(event.type);
}

/** Whether apply derives this type from other events. Producers may not send such a type. */
export function isDerived(type: unknown): boolean {
  return type === 'encounter_start' || type === 'encounter_end';
}
