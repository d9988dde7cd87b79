import {
  ErrorCode,
  type JSONRPCRequest,
  type Notification,
  type Progress,
  type Result,
} from '@modelcontextprotocol/sdk/types.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { VERSION } from '../../common/package.js';
import { type Data, isData } from '../../events/event.js';
import type { CallContext } from '../../tools/tool.js';
import type { Caller, Toolbox } from '../../tools/toolbox.js';
import { failureOf, listingOf, resultOf } from './messages.js';
import { PROMPTS, textOf } from './prompts.js';
import { contentOf, findResource, isTemplate, RESOURCES, uriOf } from './resources.js';

// The MCP methods for tools, resources and prompts. Every revision and transport dispatches its requests here.

export const SERVER_INFO = { name: 'afterlog', title: 'Afterlog', version: VERSION };

export const CAPABILITIES = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
};

export type Tools = Pick<Toolbox, 'list' | 'call'>;

export interface RequestContext {
  toolbox: Tools;
  caller: Caller;
  signal: AbortSignal;
  /** Sends a notification that belongs to this request. */
  notify(notification: Notification): Promise<void>;
  /** The resources that the client has subscribed to, in the revisions that have sessions. */
  subscribedUris?: Set<string>;
}

const RESOURCE_NOT_FOUND = -32002;
const MAX_SUBSCRIBED_URIS = 1000;
const PROGRESS_INTERVAL_MS = 2000;
const mimeType = 'application/json';

/** Becomes a JSON-RPC error response. The SDK's McpError is not used because it adds a prefix to the message. */
export class ProtocolError extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: object,
  ) {
    super(message);
  }
}

const invalidParams = (message: string) => new ProtocolError(ErrorCode.InvalidParams, message);

function requiredString(params: Data, key: string): string {
  const value = params[key];
  if (typeof value === 'string' && value !== '') return value;
  throw invalidParams(`"${key}" is required and must be a string.`);
}

function available<Item extends { tool: string }>(items: Item[], { toolbox, caller }: RequestContext): Item[] {
  const names = new Set(toolbox.list(caller).map(({ name }) => name));
  return items.filter(({ tool }) => names.has(tool));
}

/**
 * Reports progress while `work` runs. MCP requires progress to rise with every report, even during a wait, so the value
 * is the elapsed time in ms, and the total is the duration estimated from the fraction done so far.
 */
async function withProgress(
  report: (progress: Progress) => void,
  work: (progress: CallContext['progress']) => Promise<object>,
) {
  const startedAt = performance.now();
  let fractionDone = 0;
  const timer = setInterval(() => {
    const elapsedMs = Math.round(performance.now() - startedAt);
    report({ progress: elapsedMs, ...(fractionDone > 0 && { total: Math.round(elapsedMs / fractionDone) }) });
  }, PROGRESS_INTERVAL_MS);
  try {
    return await work((done, total) => {
      fractionDone = total ? Math.min(1, done / total) : 0;
    });
  } finally {
    clearInterval(timer);
  }
}

async function callTool(params: Data, { toolbox, caller, signal, notify }: RequestContext): Promise<Result> {
  const name = requiredString(params, 'name');
  const progressToken = isData(params._meta) ? params._meta.progressToken : undefined;
  const call = (progress?: CallContext['progress']) =>
    toolbox.call(caller, name, params.arguments, { signal, progress });
  // A failed send can be ignored, because a disconnection also aborts `signal`.
  const report = (progress: Progress) =>
    notify({ method: 'notifications/progress', params: { progressToken, ...progress } }).catch(() => {});
  try {
    return resultOf(await (progressToken === undefined ? call() : withProgress(report, call)));
  } catch (error) {
    return failureOf(AfterlogError.from(error));
  }
}

function resourceAt(uri: string, context: RequestContext) {
  const found = findResource(uri);
  if (found) return found;
  const known =
    available(RESOURCES, context)
      .map(({ path }) => uriOf(path))
      .join(', ') || 'none';
  throw new ProtocolError(RESOURCE_NOT_FOUND, `There is no resource ${quote(uri)}. There are ${known}.`);
}

async function readResource(params: Data, context: RequestContext): Promise<Result> {
  const { toolbox, caller, signal } = context;
  const uri = requiredString(params, 'uri');
  const { resource, id } = resourceAt(uri, context);
  try {
    const result = await toolbox.call(caller, resource.tool, resource.args?.(id), { signal });
    return { contents: [{ uri, mimeType, text: contentOf(resource, result) }] };
  } catch (thrown) {
    const error = AfterlogError.from(thrown);
    const otherwise = error.status < 500 ? ErrorCode.InvalidParams : ErrorCode.InternalError;
    const code = ['not_found', 'unknown_tool'].includes(error.code) ? RESOURCE_NOT_FOUND : otherwise;
    throw new ProtocolError(code, error.message, error.toJSON());
  }
}

function subscribe(params: Data, context: RequestContext): Result {
  const { subscribedUris } = context;
  const uri = requiredString(params, 'uri');
  resourceAt(uri, context);
  if (subscribedUris && !subscribedUris.has(uri) && subscribedUris.size >= MAX_SUBSCRIBED_URIS) {
    throw invalidParams(`The limit of ${MAX_SUBSCRIBED_URIS} subscribed resources is reached. Unsubscribe from one.`);
  }
  subscribedUris?.add(uri);
  return {};
}

function unsubscribe(params: Data, { subscribedUris }: RequestContext): Result {
  subscribedUris?.delete(requiredString(params, 'uri'));
  return {};
}

function getPrompt(params: Data, context: RequestContext): Result {
  const name = requiredString(params, 'name');
  const prompts = available(PROMPTS, context);
  const prompt = prompts.find((candidate) => candidate.name === name);
  const names = prompts.map((known) => known.name).join(', ') || 'none';
  if (!prompt) throw invalidParams(`There is no prompt ${quote(name)}. There are ${names}.`);
  const given = isData(params.arguments) ? params.arguments : {};
  const used = prompt.arguments.filter(({ name, required }) => required || given[name]);
  const plan = prompt.plan(Object.fromEntries(used.map(({ name }) => [name, requiredString(given, name)])));
  const text = textOf(plan, context.toolbox.list(context.caller));
  return { description: prompt.description, messages: [{ role: 'user', content: { type: 'text', text } }] };
}

function listResources(context: RequestContext, key: 'uri' | 'uriTemplate') {
  return available(RESOURCES, context)
    .filter((resource) => isTemplate(resource) === (key === 'uriTemplate'))
    .map(({ path, name, description }) => ({ [key]: uriOf(path), name, description, mimeType }));
}

const METHODS = new Map<string, (params: Data, context: RequestContext) => Result | Promise<Result>>([
  ['tools/list', (_, { toolbox, caller }) => ({ tools: toolbox.list(caller).map(listingOf) })],
  ['tools/call', callTool],
  ['resources/list', (_, context) => ({ resources: listResources(context, 'uri') })],
  ['resources/templates/list', (_, context) => ({ resourceTemplates: listResources(context, 'uriTemplate') })],
  ['resources/read', readResource],
  ['resources/subscribe', subscribe],
  ['resources/unsubscribe', unsubscribe],
  ['prompts/list', (_, context) => ({ prompts: available(PROMPTS, context).map(({ tool, plan, ...rest }) => rest) })],
  ['prompts/get', getPrompt],
]);

export const isMethod = (name: string) => METHODS.has(name);

/** Takes the raw request, because the SDK's request schemas reject tool arguments that are null or JSON text. */
export async function dispatch({ method, params = {} }: JSONRPCRequest, context: RequestContext): Promise<Result> {
  const handle = METHODS.get(method);
  if (!handle) throw new ProtocolError(ErrorCode.MethodNotFound, `There is no method ${quote(method)}.`);
  return handle(params, context);
}
