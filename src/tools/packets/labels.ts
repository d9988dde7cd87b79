import { hasDate } from '../../common/text.js';
import type { Channel, Direction } from '../../events/packet.js';
import { opcodeHex, opcodeLabel, type Region } from '../../packets/opcode-table.js';
import { mayBeScrambled } from '../../packets/scrambling.js';
import type { Capture, CapturedPacket } from '../../recorder/captures/captures.js';
import type { LoadedTable, Opcodes } from '../../recorder/captures/opcodes.js';

export const UNVERIFIED = { versionMatch: 'unverified', semanticsVerified: false } as const;

/** Formats a time as DalamudMCP does: ISO 8601 with seven decimal places and a UTC offset. */
export function isoTime(unixMs: number, nanos = 0): string {
  if (!hasDate(unixMs)) return String(unixMs);
  const digits = String(Math.floor((nanos % 1e6) / 100)).padStart(4, '0');
  return `${new Date(unixMs).toISOString().slice(0, -1)}${digits}+00:00`;
}

export const optionalTime = (unixMs: number | undefined) => (unixMs === undefined ? undefined : isoTime(unixMs));

const originOf = (table: LoadedTable | undefined) => ({
  source: table?.source ?? null,
  sha256: table?.sha256 ?? null,
  origin: table?.origin ?? null,
  loadedAt: optionalTime(table?.loadedAt) ?? null,
});

/** Labels opcodes and packets for results, with the names from one region of one opcode table. */
export class Labeler {
  readonly region: Region | undefined;
  readonly #table: LoadedTable | undefined;
  readonly #regionName: string;

  private constructor(table: LoadedTable | undefined, regionName: string) {
    this.#table = table;
    this.region = table?.regions.find(({ name }) => name.toLowerCase() === regionName.toLowerCase());
    this.#regionName = this.region?.name ?? regionName;
  }

  /** Uses the table that was current when the capture began, or the current table if there was none then. */
  static async of(opcodes: Opcodes, region: string | undefined, capture?: Capture): Promise<Labeler> {
    return new Labeler(await opcodes.table(capture?.opcodeTable), region ?? opcodes.defaultRegion);
  }

  get mapping() {
    const { region } = this;
    const regions = region ? undefined : this.#table?.regions.map(({ name }) => name);
    return {
      ...originOf(this.#table),
      region: this.#regionName,
      tableVersion: region?.version ?? null,
      available: region !== undefined,
      regions,
      ...UNVERIFIED,
    };
  }

  label(opcode: number, { channel, direction }: { channel?: Channel; direction?: Direction }) {
    return {
      opcode,
      opcodeHex: opcodeHex(opcode),
      ...opcodeLabel(this.region, { opcode, channel, direction }),
      opcodeRegion: this.#regionName,
      opcodeTableVersion: this.region?.version ?? null,
    };
  }

  /** A packet's metadata. Keys that do not apply to it are absent. */
  packet(packet: CapturedPacket) {
    const { packetId, opcode, bytes, length, layout, payloadOffset, payloadLength, channel, eventId } = packet;
    const { sourceId, protocol, from, to, frame, stream, untimed, opaque, segments, note } = packet;
    return {
      packetId,
      timestamp: isoTime(packet.timestamp, packet.nanos),
      direction: packet.direction ?? null,
      opcode: null,
      ...(opcode !== undefined && { ...this.label(opcode, packet), targetId: packet.targetId ?? null }),
      declaredLength: length,
      capturedLength: bytes.length,
      truncated: bytes.length < length,
      layout,
      payloadOffset,
      payloadLength,
      channel,
      sourceId,
      protocol,
      from,
      to,
      frame,
      stream,
      untimed,
      opaque,
      segments,
      note,
      eventId,
      mayBeScrambled: mayBeScrambled(packet, packet.timestamp) || undefined,
    };
  }
}

export async function opcodeCatalog(opcodes: Opcodes) {
  const table = await opcodes.table();
  return {
    ...originOf(table),
    regions: (table?.regions ?? []).map((region) => ({
      region: region.name,
      version: region.version,
      sendOpcodes: region.opcodes('zone', 'send').length,
      receiveOpcodes: region.opcodes('zone', 'receive').length,
    })),
    ...UNVERIFIED,
    lastRefreshError: opcodes.lastRefreshError ?? null,
    fileError: opcodes.fileError,
  };
}
