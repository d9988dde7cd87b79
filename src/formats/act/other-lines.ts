import type { Data, EventInput } from '../../events/event.js';
import { logEvent } from '../neutral-event.js';
import { type ActLine, parseDecimal } from './act-line.js';
import { actorIdOf } from './ffxiv.js';

type FieldReader = (line: ActLine, index: number) => string | number | undefined;

const asText: FieldReader = (line, index) => line.text(index);

/** Field readers by prefix. A field that cannot be parsed as its expected type is kept as text. */
const READERS: Record<string, FieldReader> = {
  '@': (line, index) => {
    const id = line.hex(index);
    return id === undefined ? line.text(index) : actorIdOf(id);
  },
  $: (line, index) => line.id(index) ?? line.text(index),
  '#': (line, index) => line.decimal(index) ?? line.text(index),
  '%': (line, index) => line.hex(index) ?? line.text(index),
};

const POSITION = '#x #y #z #heading';
const STATS =
  '#jobId #strength #dexterity #vitality #intelligence #mind #piety #attackPower #directHit #criticalHit ' +
  '#attackMagic #healMagic #determination #skillSpeed #spellSpeed';

/**
 * Each line's event type, then its fields from index 2. A prefix says how to read one: `@` an actor's id, `$` another
 * id, `#` a decimal number, `%` a hexadecimal one. `_` is a field without a name.
 */
const DESCRIPTIONS: Record<number, string> = {
  12: `player_stats ${STATS} #tenacity contentId`,
  27: 'head_marker @targetId targetName _ _ $markerId',
  28: 'floor_marker operation #marker @sourceId sourceName #x #y #z',
  29: 'sign operation #sign @sourceId sourceName @targetId targetName',
  31: 'job_gauge @actorId',
  33: 'director instance command',
  35: 'tether @sourceId sourceName @targetId targetName _ _ $tetherId',
  36: 'limit_break %gauge #bars',
  40: 'area_map #mapId region place subPlace',
  41: 'system_message instance $messageId',
  42: 'status_list @actorId name',
  249: 'plugin_settings message',
  250: 'game_process message',
  251: 'plugin_debug message',
  253: 'plugin_version message',
  254: 'plugin_error message',
  256: 'line_registration #lineType origin name version',
  257: 'map_effect instance flags location',
  258: 'fate operation _ $fateId %progress',
  259: 'critical_engagement popTime timeRemaining _ key players status _ progress',
  260: 'combat_flags #inActCombat #inGameCombat #actChanged #gameChanged',
  262: 'hidden_text locale %length key text',
  263: `cast_position @sourceId $actionId ${POSITION}`,
  264: `action_position @sourceId $actionId $sequence #hasPosition ${POSITION} @targetId`,
  265: 'duty_settings %zoneId zone inDuty #unrestricted #minItemLevel #silenceEcho #explorer #levelSync',
  266: 'npc_yell @actorId $npcNameId $yellId',
  267: 'battle_dialogue @actorId instance $npcNameId $textId #displayMs',
  268: 'countdown @actorId %worldId #seconds result name',
  269: 'countdown_cancel @actorId %worldId name',
  270: 'npc_move @actorId #heading _ _ #x #y #z',
  271: 'npc_place @actorId #heading _ _ #x #y #z',
  272: 'npc_spawn @actorId @parentId $tetherId animationState',
  273: 'actor_control @actorId category',
  274: 'own_actor_control @actorId category',
};

function compile(description: string) {
  const [type = '', ...specs] = description.split(' ');
  const fields = specs.map((spec) => {
    const read = READERS[spec.charAt(0)];
    return spec === '_' ? undefined : { name: read ? spec.slice(1) : spec, read: read ?? asText };
  });
  return { type, fields };
}

const LAYOUTS = new Map(
  Object.entries(DESCRIPTIONS).map(([type, description]) => [Number(type), compile(description)]),
);
const OLD_STATS = compile(`player_stats ${STATS} _ #tenacity`);
const OLD_SIGN = compile('sign operation #sign @sourceId @targetId');
const MD5_LENGTH = 32;

function layoutOf(line: ActLine): ReturnType<typeof compile> {
  if (line.type === 12 && line.hashLength === MD5_LENGTH) return OLD_STATS;
  if (line.type === 29 && line.length <= 7) return OLD_SIGN;
  return LAYOUTS.get(line.type) ?? { type: `act_${line.type}`, fields: [] };
}

/** Turns a line with no game-neutral equivalent into a log event. Unnamed fields go under `fields`, in order. */
export function lineLogEvent(line: ActLine): EventInput {
  const layout = layoutOf(line);
  const data: Data = {};
  const unnamed: string[] = [];
  for (let index = 2; index < line.fields.length; index++) {
    const field = layout.fields[index - 2];
    if (field) data[field.name] = field.read(line, index);
    else unnamed.push(line.fields[index] ?? '');
  }
  if (unnamed.some(Boolean)) data.fields = unnamed;
  const subject = data.actorId ?? data.sourceId ?? data.targetId;
  return logEvent(layout.type, line.timestamp, typeof subject === 'string' ? subject : undefined, data);
}

/** A type 261 line holds pairs of field name and value. */
export function decodeActorMemory(line: ActLine): EventInput[] {
  const actorId = line.actorId(3);
  const values: [string, string | number][] = [];
  for (let index = 4; index + 1 < line.fields.length; index += 2) {
    const name = line.fields[index] ?? '';
    const text = line.fields[index + 1] ?? '';
    values.push([name, name.endsWith('ID') || name.endsWith('Name') ? text : (parseDecimal(text) ?? text)]);
  }
  const data = { operation: line.text(2), actorId, values: Object.fromEntries(values) };
  return [logEvent('actor_memory', line.timestamp, actorId, data)];
}
