import { z } from 'zod';
import { getOrCreate } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { joinNotes } from '../../common/text.js';
import { type Packet, portOf } from '../../events/packet.js';
import { declaredPayloadLength } from '../../packets/bytes.js';
import { findFramings, NOTHING_FITS } from '../../packets/discovery/framings.js';
import { Sample } from '../../packets/discovery/sample.js';
import { isOnPort } from '../../packets/framing/message-reader.js';
import { type Protocol, parseProtocol } from '../../packets/framing/protocol.js';
import type { Facets } from '../../recorder/facets.js';
import { briefFilter, filterOf, name, positive } from '../parameters.js';
import { defineTool } from '../tool.js';
import { relateToEvents } from './event-links.js';
import { type CaptureContext, OpenedCapture } from './opened-capture.js';
import { framing, region } from './packet-filter.js';

const PORTS_SHOWN = 8;

const serverOf = ({ from = '', to = '', direction }: Packet) => (direction === 'receive' ? from : to);

/** The bytes of payload on each server port, most first. */
async function survey(frames: OpenedCapture, port: number | undefined) {
  const [sample, ports] = [new Sample(), new Map<number, { bytes: number }>()];
  const seen = { hasOpcodes: false, bytesOnPort: 0 };
  await frames.each({ direction: 'both' }, (frame) => {
    const { from = '', to = '', opcode } = frame;
    seen.hasOpcodes ||= opcode !== undefined && (!port || portOf(from) === port || portOf(to) === port);
    const bytes = declaredPayloadLength(frame);
    if (!isOnPort(frame, undefined) || bytes === 0) return;
    const serverPort = portOf(serverOf(frame));
    if (serverPort) getOrCreate(ports, serverPort, () => ({ bytes: 0 })).bytes += bytes;
    if (!isOnPort(frame, port)) return;
    seen.bytesOnPort += bytes;
    sample.add(frame);
  });
  const busiest = [...ports].map(([port, { bytes }]) => ({ port, bytes })).sort((a, b) => b.bytes - a.bytes);
  return { ...seen, sample, ports: busiest.slice(0, PORTS_SHOWN) };
}

/** Adds to each port its server, if it has only one, and why no framing fits, if none does. */
async function tryPorts(frames: OpenedCapture, ports: { port: number; bytes: number }[], signal?: AbortSignal) {
  const seen = ports.map((row) => ({ row, sample: new Sample(), servers: new Set<string>() }));
  await frames.each({ direction: 'both' }, (frame) => {
    const server = serverOf(frame);
    const own = isOnPort(frame, undefined) ? seen.find(({ row }) => row.port === portOf(server)) : undefined;
    own?.sample.add(frame);
    own?.servers.add(server);
  });
  const tried = [];
  for (const { row, sample, servers } of seen) {
    const { framings, reason } = await findFramings(sample, signal);
    tried.push({ ...row, server: servers.size === 1 ? [...servers][0] : undefined, fits: framings.length > 0, reason });
  }
  return tried;
}

/** Reads the whole capture with each, since the sample may not have told them apart. */
async function countEach(protocols: Protocol[], sessionId: string, context: CaptureContext) {
  const counted = [];
  for (const protocol of protocols) {
    const opened = await OpenedCapture.open({ sessionId, framing: protocol }, context);
    const messages = await opened.countAll();
    const { unreadBytes = 0, impossibleLengths = 0 } = opened.remarks().damage ?? {};
    counted.push({ protocol, messages, unreadBytes, impossibleLengths });
  }
  return counted.sort((a, b) => a.impossibleLengths - b.impossibleLengths || a.unreadBytes - b.unreadBytes);
}

type Survey = Awaited<ReturnType<typeof survey>>;

async function discoverOnPort(found: Survey, args: { sessionId: string; port?: number }, context: CaptureContext) {
  const { sample, ports, bytesOnPort } = found;
  const port = args.port ?? ports[0]?.port;
  if (bytesOnPort === 0) {
    const reason = `The capture has no TCP or UDP payload${args.port ? ` on port ${args.port}` : ''} to frame.`;
    return { result: { framings: [], reason, ports } };
  }
  const { framings, reason = NOTHING_FITS, note } = await findFramings(sample, context.signal);
  const protocols = framings.map((framing) => parseProtocol({ port, ...framing }, 'discovered'));
  // The two ways may be framed differently, so a framing need not read everything.
  const counted = (await countEach(protocols, args.sessionId, context)).filter(
    ({ messages, unreadBytes }) => messages > 0 && unreadBytes < bytesOnPort / 2,
  );
  const rows = counted.map(({ protocol, messages, unreadBytes }) => ({
    ...protocol.framing,
    messages,
    unreadBytes: unreadBytes || undefined,
  }));
  const [best] = counted;
  const notes = [
    best && note,
    best &&
      best.unreadBytes > bytesOnPort / 10 &&
      'Even the first leaves over a tenth of the bytes unread, so it may be wrong.',
    best && !best.protocol.framing.opcodeType && 'No opcode was found.',
    best && 'Pass the first to network_protocol_save with a name, and give that name as framing.',
  ];
  return {
    best: best?.protocol,
    result: { framings: rows, reason: best ? undefined : reason, note: joinNotes(notes) },
  };
}

/** Among several ports, goes on with the only one that a framing fits, and otherwise leaves the choice to the caller. */
async function discoverFramings(
  frames: OpenedCapture,
  found: Survey,
  port: number | undefined,
  context: CaptureContext,
) {
  const { sessionId } = frames.capture;
  if (port || found.ports.length <= 1) return discoverOnPort(found, { sessionId, port }, context);
  const ports = await tryPorts(frames, found.ports, context.signal);
  const [only, ...others] = ports.filter(({ fits }) => fits);
  if (!only || others.length > 0) {
    const reason = only
      ? 'Framings fit several ports. Give one of those.'
      : 'No framing fits any of the busiest ports.';
    return { result: { framings: [], reason, ports } };
  }
  const { best, result } = await discoverOnPort(
    await survey(frames, only.port),
    { sessionId, port: only.port },
    context,
  );
  const chosen = `Of the busiest ports, a framing fits only ${only.port}, which may yet be another program's.`;
  return { best, result: { ...result, ports, note: [chosen, result.note].filter(Boolean).join(' ') } };
}

const input = {
  sessionId: z.string().optional().describe('Default: the newest'),
  port: positive().optional(),
  framing,
  ...briefFilter,
  field: name().optional(),
  withinMs: positive().optional(),
  region,
};

type Args = z.output<z.ZodObject<typeof input>> & { sessionId: string };

async function discover(
  { sessionId, port, framing, region, field, withinMs, ...given }: Args,
  context: CaptureContext & Pick<Facets, 'log'>,
) {
  const events = filterOf(given);
  const asksOfEvents = field !== undefined || Object.keys(events).length > 0;
  const relate = async (protocol: string | Protocol | undefined) => {
    const opened = await OpenedCapture.open({ sessionId, region, framing: protocol }, context);
    return relateToEvents(opened, { events, port, field, withinMs }, context);
  };
  if (framing && asksOfEvents) return relate(framing);

  const frames = await OpenedCapture.open({ sessionId }, context);
  const wanted = port ?? (framing ? (await context.packetCatalog.protocols.named(framing)).framing.port : undefined);
  const found = await survey(frames, wanted);
  if (found.hasOpcodes && asksOfEvents) return relate(undefined);
  if (found.hasOpcodes && found.bytesOnPort === 0)
    return {
      framings: [],
      reason: 'These packets have opcodes already. Give an event filter to see which go with what.',
    };
  const { best, result } = await discoverFramings(frames, found, wanted, context);
  const ignored = `These were found anew: ${quote(framing)} is used only with an event filter.`;
  if (framing && best) return { ...result, note: [ignored, result.note].join(' ') };
  if (!best || !asksOfEvents) return result;
  const { note, ...links } = await relate(best);
  return { ...result, ...links, note: [note, result.note].filter(Boolean).join(' ') };
}

export const captureDiscover = defineTool({
  name: 'network_capture_discover',
  module: 'packets',
  description:
    'Start here for an unknown protocol: the framings that fit a port, or the busiest ports. With an event filter, the opcodes that go with those events; with field too, where that value lies in them.',
  input,
  uses: ['captures', 'packetCatalog', 'log'],
  async handler(args, context) {
    const sessionId = args.sessionId ?? context.captures.list()[0]?.sessionId;
    if (sessionId === undefined)
      throw new AfterlogError(
        'not_found',
        'There is no capture. Import one with archive_import, or use network_capture_start.',
      );
    return { sessionId: args.sessionId ? undefined : sessionId, ...(await discover({ ...args, sessionId }, context)) };
  },
});
