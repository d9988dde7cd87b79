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
import { withProgress } from './progress.js';
import { INSTRUCTIONS, PROMPTS } from './prompts.js';
import { contentOf, findResource, isTemplate, RESOURCES, uriOf } from './resources.js';
import { failureOf, listingOf, resultOf } from './tools.js';

// What Afterlog answers over MCP. Both lines of the SDK hand their requests to this, whatever the revision or transport.

export const IDENTITY = { name: 'afterlog', title: 'Afterlog', version: VERSION };

export const SERVER_OPTIONS = {
  instructions: INSTRUCTIONS,
  capabilities: {
    tools: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    prompts: { listChanged: true },
  },
};

export type Tools = Pick<Toolbox, 'list' | 'call'>;

interface Context {
  toolbox: Tools;
  caller: Caller;
  signal: AbortSignal;
  /** Sends a notification that belongs to this request. */
  notify(notification: Notification): Promise<void>;
  /** The resources that the client has subscribed to, in the revisions that have sessions. */
  watched?: Set<string>;
}

const RESOURCE_NOT_FOUND = -32002;
const MAX_WATCHED = 1000;
const mimeType = 'application/json';

/** Both SDKs answer with the `code` and `data` of whatever is thrown. */
const protocolError = (code: number, message: string, data?: object) =>
  Object.assign(new Error(message), { code, data });

const invalid = (message: string) => protocolError(ErrorCode.InvalidParams, message);

function textIn(params: Data, key: string): string {
  const value = params[key];
  if (typeof value === 'string' && value !== '') return value;
  throw invalid(`"${key}" is required and must be a string.`);
}

function offered<Item extends { tool: string }>(items: Item[], { toolbox, caller }: Context): Item[] {
  const names = new Set(toolbox.list(caller).map(({ name }) => name));
  return items.filter(({ tool }) => names.has(tool));
}

async function callTool(params: Data, { toolbox, caller, signal, notify }: Context): Promise<Result> {
  const name = textIn(params, 'name');
  const progressToken = isData(params._meta) ? params._meta.progressToken : undefined;
  const call = (progress?: CallContext['progress']) =>
    toolbox.call(caller, name, params.arguments, { signal, progress });
  // A client that has gone is noticed through `signal`.
  const report = (progress: Progress) =>
    notify({ method: 'notifications/progress', params: { progressToken, ...progress } }).catch(() => {});
  try {
    return resultOf(await (progressToken === undefined ? call() : withProgress(report, call)));
  } catch (error) {
    return failureOf(AfterlogError.from(error));
  }
}

function resourceAt(uri: string) {
  const found = findResource(uri);
  if (found) return found;
  const known = RESOURCES.map(({ path }) => uriOf(path)).join(', ');
  throw protocolError(RESOURCE_NOT_FOUND, `There is no resource ${quote(uri)}. There are ${known}.`);
}

async function readResource(params: Data, { toolbox, caller, signal }: Context): Promise<Result> {
  const uri = textIn(params, 'uri');
  const { resource, id } = resourceAt(uri);
  try {
    const result = await toolbox.call(caller, resource.tool, resource.args?.(id), { signal });
    return { contents: [{ uri, mimeType, text: contentOf(resource, result) }] };
  } catch (thrown) {
    const error = AfterlogError.from(thrown);
    const otherwise = error.status < 500 ? ErrorCode.InvalidParams : ErrorCode.InternalError;
    const code = error.code === 'not_found' ? RESOURCE_NOT_FOUND : otherwise;
    throw protocolError(code, error.message, error.toJSON());
  }
}

function subscribe(params: Data, { watched }: Context): Result {
  const uri = textIn(params, 'uri');
  resourceAt(uri);
  if (watched && !watched.has(uri) && watched.size >= MAX_WATCHED) {
    throw invalid(`The limit of ${MAX_WATCHED} subscribed resources is reached. Unsubscribe from one.`);
  }
  watched?.add(uri);
  return {};
}

function unsubscribe(params: Data, { watched }: Context): Result {
  watched?.delete(textIn(params, 'uri'));
  return {};
}

function getPrompt(params: Data, context: Context): Result {
  const name = textIn(params, 'name');
  const prompts = offered(PROMPTS, context);
  const prompt = prompts.find((candidate) => candidate.name === name);
  if (!prompt) {
    throw invalid(
      `There is no prompt ${quote(name)}. There are ${prompts.map((known) => known.name).join(', ') || 'none'}.`,
    );
  }
  const given = isData(params.arguments) ? params.arguments : {};
  const used = prompt.arguments.filter(({ name, required }) => required || given[name]);
  const text = prompt.text(Object.fromEntries(used.map(({ name }) => [name, textIn(given, name)])));
  return { description: prompt.description, messages: [{ role: 'user', content: { type: 'text', text } }] };
}

function listResources(context: Context, key: 'uri' | 'uriTemplate') {
  return offered(RESOURCES, context)
    .filter((resource) => isTemplate(resource) === (key === 'uriTemplate'))
    .map(({ path, name, description }) => ({ [key]: uriOf(path), name, description, mimeType }));
}

const METHODS = new Map<string, (params: Data, context: Context) => Result | Promise<Result>>([
  ['tools/list', (_, { toolbox, caller }) => ({ tools: toolbox.list(caller).map(listingOf) })],
  ['tools/call', callTool],
  ['resources/list', (_, context) => ({ resources: listResources(context, 'uri') })],
  ['resources/templates/list', (_, context) => ({ resourceTemplates: listResources(context, 'uriTemplate') })],
  ['resources/read', readResource],
  ['resources/subscribe', subscribe],
  ['resources/unsubscribe', unsubscribe],
  ['prompts/list', (_, context) => ({ prompts: offered(PROMPTS, context).map(({ tool, text, ...prompt }) => prompt) })],
  ['prompts/get', getPrompt],
]);

/** Takes the request as it came, because the SDKs' own schemas refuse arguments that are null or JSON text. */
export async function answer({ method, params = {} }: JSONRPCRequest, context: Context): Promise<Result> {
  const handle = METHODS.get(method);
  if (!handle) throw protocolError(ErrorCode.MethodNotFound, `There is no method ${quote(method)}.`);
  return handle(params, context);
}
