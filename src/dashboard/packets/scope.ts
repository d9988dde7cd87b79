import type { ToolName, ToolResult } from '../../tools/catalog.js';
import { callTool, MAX_RESULT } from '../api.js';
import { useQuery } from '../queries.js';
import { numberParam } from '../route.js';

const REFRESH_MS = 2000;
/** The most rows that a tool gives in one call. */
export const ALL_ROWS = 10_000;

export type Capture = ToolResult<'network_capture_status'>['captures'][number];
export type Packet = Extract<ToolResult<'network_capture_list'>, { packets: unknown }>['packets'][number];

/** The capture in view, and how it is read. */
export interface Scope {
  capture: Capture;
  params: URLSearchParams;
  /** What every packet tool takes. */
  args: { sessionId: string; framing?: string; region?: string };
  filter: { opcodes?: number; direction?: string; pattern?: string };
  noun: 'packet' | 'message';
  /** The names of those that are saved. */
  protocols: string[];
  /** Rises with each saved protocol or layout, which changes what the same call returns. */
  saves: number;
  onSaved(): void;
}

export const textParam = (params: URLSearchParams, name: string) => params.get(name) ?? undefined;

export function scopeOf(given: Omit<Scope, 'args' | 'filter' | 'noun'>): Scope {
  const { capture, params } = given;
  const framing = textParam(params, 'framing');
  return {
    ...given,
    args: { sessionId: capture.sessionId, framing, region: textParam(params, 'region') },
    filter: {
      opcodes: numberParam(params, 'opcode'),
      direction: textParam(params, 'direction'),
      pattern: textParam(params, 'pattern'),
    },
    noun: framing ? 'message' : 'packet',
  };
}

/** Resets the parameters that point at packets, for a link that changes which packets are listed. */
export const NO_PACKET = { packet: undefined, versus: undefined, at: undefined, pages: undefined };
/** Likewise for a link that changes which kind of packet is studied. */
export const NO_OPCODE = { ...NO_PACKET, opcode: undefined, direction: undefined, layout: undefined, where: undefined };

/** Calls a tool, and again after each save. `follows` repeats the call while the capture runs. Without `args` it waits. */
export function useCaptureTool<Name extends ToolName>(
  { capture, saves }: Scope,
  tool: Name,
  args: object | undefined,
  { follows = false } = {},
) {
  const subject = tool + JSON.stringify(args);
  const everyMs = follows && capture.active ? REFRESH_MS : undefined;
  // Discovery gives only its best few findings, and takes no size.
  const size = tool === 'network_capture_discover' ? {} : MAX_RESULT;
  const load = async (signal: AbortSignal) => args && callTool(tool, { ...size, ...args }, signal);
  return useQuery(subject + saves, load, { subject, everyMs });
}

/** A tool's note without the sentences that tell an agent which tool or key to use next. */
export const forPeople = (note = '') =>
  note
    .split(/(?<=\.) /)
    .filter((sentence) => !/network_[a-z]+_|packets\.region|packetId|alsoFits/.test(sentence))
    .join(' ');

export const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
