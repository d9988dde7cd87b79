import { createHash } from 'node:crypto';
import { z } from 'zod';
import { AfterlogError, messageOf } from '../common/errors.js';
import { MiB } from '../common/limits.js';
import { describeIssues } from '../common/schemas.js';
import { CHANNELS, type Channel, DIRECTIONS, type Direction, type PacketFacts } from '../events/packet.js';
import { jsonText } from './json-file.js';

export function checkTableSize(bytes: number): void {
  if (bytes > MiB) throw new AfterlogError('limit_exceeded', 'The opcode table is over the limit of 1 MiB.');
}

const text = z.string().trim().min(1).max(128);
const list = z.array(z.object({ name: text, opcode: z.int().min(0).max(0xffff) })).max(4096);
const tableFile = z
  .array(z.object({ region: text, version: z.string().max(128).nullish(), lists: z.record(z.string(), list) }))
  .min(1)
  .max(16);

const SENDER = { send: 'Client', receive: 'Server' };
const CHANNEL_NAME = { zone: 'Zone', chat: 'Chat', lobby: 'Lobby' };
const listName = (channel: Channel, direction: Direction) => `${SENDER[direction]}${CHANNEL_NAME[channel]}IpcType`;

/** The names of opcodes in one region's build of the game. */
export class Region {
  readonly name: string;
  /** The game version that the table states, which is often years out of date. */
  readonly version: string | null;
  readonly #lists = new Map<string, Map<number, string[]>>();

  constructor({ region, version, lists }: z.infer<typeof tableFile>[number]) {
    this.name = region;
    this.version = version ?? null;
    for (const [key, entries] of Object.entries(lists)) {
      const names = new Map<number, string[]>();
      for (const { name, opcode } of entries) names.set(opcode, [...new Set(names.get(opcode)).add(name)].slice(0, 8));
      this.#lists.set(key, names);
    }
  }

  opcodes(channel: Channel, direction: Direction): number[] {
    return [...(this.#lists.get(listName(channel, direction))?.keys() ?? [])].sort((a, b) => a - b);
  }

  hasName(lowerCase: string): boolean {
    return [...this.#lists.values()].some((list) =>
      [...list.values()].flat().some((name) => name.toLowerCase() === lowerCase),
    );
  }

  /** The channel defaults to zone, which carries nearly all traffic. Without a direction, both are searched. */
  names({ opcode, channel = 'zone', direction }: OpcodeKey): string[] {
    const directions = direction ? [direction] : DIRECTIONS;
    return [...new Set(directions.flatMap((way) => this.#lists.get(listName(channel, way))?.get(opcode) ?? []))];
  }
}

export type OpcodeNames = Pick<Region, 'opcodes' | 'hasName' | 'names'>;

export type OpcodeKey = { opcode: number } & Pick<PacketFacts, 'channel' | 'direction'>;

/** A table is identified by the hash of its text, since its stated version is unreliable. */
export interface OpcodeTable {
  sha256: string;
  regions: Region[];
}

function parseRegions(json: string): Region[] {
  const parsed = tableFile.safeParse(JSON.parse(json));
  if (!parsed.success) throw new Error(describeIssues(parsed.error, 1));
  const regions = parsed.data.map((region) => new Region(region));
  const isEmpty = (region: Region) =>
    CHANNELS.every((channel) => DIRECTIONS.every((way) => region.opcodes(channel, way).length === 0));
  if (regions.every(isEmpty)) throw new Error('it names no opcode');
  return regions;
}

export function parseOpcodeTable(bytes: Uint8Array): OpcodeTable {
  try {
    const regions = parseRegions(jsonText(bytes));
    return { sha256: createHash('sha256').update(bytes).digest('hex'), regions };
  } catch (error) {
    const expected = 'Expected the opcodes.json of FFXIVOpcodes: an array of {region, version, lists}.';
    throw new AfterlogError('malformed_input', `Not an opcode table: ${messageOf(error)}. ${expected}`);
  }
}

export const opcodeHex = (opcode: number) => `0x${opcode.toString(16).toUpperCase().padStart(4, '0')}`;

/** `region` is absent when there is no table, or the table lacks it. */
export function opcodeLabel(region: OpcodeNames | undefined, key: OpcodeKey) {
  const names = region?.names(key);
  const status = names && (['unknown', 'named_unverified_version'][names.length] ?? 'ambiguous');
  return {
    opcodeName: (names?.length === 1 ? names[0] : undefined) ?? null,
    opcodeNames: names ?? [],
    opcodeMappingStatus: status ?? 'region_unavailable',
  };
}
