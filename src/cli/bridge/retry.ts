import type { JSONRPCRequest } from '@modelcontextprotocol/sdk/types.js';
import { LIMITS } from '../../common/limits.js';
import { type Data, isData } from '../../events/event.js';

/** A shorter delay is ignored: even the longest wait still ends within a client's timeout. */
const SLACK_MS = 1000;

const WAITING_TOOLS = ['events_wait', 'events_expect'];

const isNumeric = (value: unknown) => /^\d+$/.test(String(value));

function waitArguments({ method, params }: JSONRPCRequest): Data | undefined {
  return method === 'tools/call' && WAITING_TOOLS.includes(String(params?.name)) && isData(params?.arguments)
    ? params.arguments
    : undefined;
}

/** Whether a request that a crash cut off can be sent again. A wait from "now" cannot: it would skip what came between. */
export function isRetryable(request: JSONRPCRequest): boolean {
  return request.method !== 'tools/call' || isNumeric(waitArguments(request)?.afterId);
}

/** Subtracts the time that a wait has spent in the bridge from its timeout. */
export function withRemainingTimeout(request: JSONRPCRequest, delayMs: number): JSONRPCRequest {
  const args = waitArguments(request);
  if (delayMs < SLACK_MS || !args || !isNumeric(args.timeoutMs)) return request;
  const timeoutMs = Math.max(0, Math.round(Math.min(Number(args.timeoutMs), LIMITS.waitMs) - delayMs));
  return { ...request, params: { ...request.params, arguments: { ...args, timeoutMs } } };
}
