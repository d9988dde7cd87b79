import { hasDate } from '../../common/text.js';
import type { Capture } from '../../events/capture.js';
import type { CapturedPacket, Channel, Direction } from '../../events/packet.js';
import { type Protocol, ProtocolNames } from '../../packets/framing/protocol.js';
import { type OpcodeNames, opcodeHex, opcodeLabel, type Region } from '../../packets/opcode-table.js';
import { mayBeScrambled } from '../../packets/scrambling.js';
import type { LoadedTable, Opcodes } from '../../recorder/captures/opcodes.js';

/** As in DalamudMCP. */
const DEFAULT_REGION = 'CN';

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

/** Labels opcodes and packets for results, with the names from a protocol or from one region of FFXIV's opcode table. */
export class Labeler {
  readonly names: OpcodeNames | undefined;
  readonly #region: Region | undefined;
  readonly #table: LoadedTable | undefined;
  readonly #protocol: Protocol | undefined;
  readonly #regionName: string;
  readonly #isRegionChosen: boolean;
  #hasGivenName = false;

  private constructor(table: LoadedTable | undefined, region: string | undefined, protocol: Protocol | undefined) {
    const regionName = region ?? DEFAULT_REGION;
    this.#table = table;
    this.#protocol = protocol;
    this.#region = table?.regions.find(({ name }) => name.toLowerCase() === regionName.toLowerCase());
    this.#regionName = this.#region?.name ?? regionName;
    this.#isRegionChosen = region !== undefined;
    this.names = protocol ? new ProtocolNames(protocol) : this.#region;
  }

  /** Uses the table that was current when the capture began, or the current table if there was none then. */
  static async of(opcodes: Opcodes, given: { region?: string; capture?: Capture; protocol?: Protocol }) {
    const { region = opcodes.chosenRegion, capture, protocol } = given;
    return new Labeler(protocol ? undefined : await opcodes.table(capture?.opcodeTable), region, protocol);
  }

  get mapping() {
    const region = this.#region;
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

  /** For a result's header. A protocol's names have no table behind them. */
  get tableMapping() {
    return this.#protocol ? undefined : this.mapping;
  }

  /** Set once a name has been given from a region that nobody chose. */
  get regionNote(): string | undefined {
    if (!this.#hasGivenName || this.#isRegionChosen || this.#protocol) return undefined;
    const others = this.#table?.regions.map(({ name }) => name).join(', ');
    return `The names are those of ${this.#regionName}, which is only the default, and are wrong for another region's game. Give region, or set packets.region: ${others}.`;
  }

  label(opcode: number, { channel, direction }: { channel?: Channel; direction?: Direction }) {
    const label = { opcode, opcodeHex: opcodeHex(opcode), ...opcodeLabel(this.names, { opcode, channel, direction }) };
    this.#hasGivenName ||= label.opcodeNames.length > 0;
    const isOfTable = !this.#protocol;
    return {
      ...label,
      opcodeMappingStatus: isOfTable ? label.opcodeMappingStatus : undefined,
      opcodeRegion: isOfTable ? this.#regionName : undefined,
      opcodeTableVersion: isOfTable ? (this.#region?.version ?? null) : undefined,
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
      directionInferred: packet.directionInferred,
      opcode: null,
      ...(opcode !== undefined && { ...this.label(opcode, packet), targetId: packet.targetId ?? null }),
      declaredLength: length,
      capturedLength: bytes.length,
      truncated: bytes.length < length,
      layout,
      payloadOffset,
      payloadLength,
      headerLength: packet.headerLength,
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
