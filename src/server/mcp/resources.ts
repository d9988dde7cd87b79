import { unescape as decode } from 'node:querystring';
import type { Data } from '../../events/event.js';

/** A resource is a URI for a tool call, so reading it needs the same permissions as calling the tool. */
export interface Resource {
  /** The URI after `afterlog://`. A path that ends in `{id}` is a template. */
  path: string;
  name: string;
  description: string;
  tool: string;
  args?(id: string): Data;
  /** The keys of the tool's result to keep. By default, all. */
  keys?: string[];
}

export const RESOURCES: Resource[] = [
  {
    path: 'status',
    name: 'status',
    description: 'Sources, event types and disk use',
    tool: 'recorder_status',
  },
  {
    path: 'subscriptions',
    name: 'subscriptions',
    description: 'Saved filters and their positions',
    tool: 'recorder_status',
    args: () => ({ maxBytes: 128_000 }),
    keys: ['streamId', 'lastId', 'moreSubscriptions', 'subscriptions'],
  },
  {
    path: 'subscriptions/{id}',
    name: 'subscription',
    description: "The events past a subscription's position. Reading does not move it",
    tool: 'events_wait',
    args: (subscription) => ({ subscription, timeoutMs: 0 }),
  },
  {
    path: 'encounters',
    name: 'encounters',
    description: 'Recorded fights, newest first',
    tool: 'combat_recording_list',
  },
  {
    path: 'encounters/{id}',
    name: 'encounter',
    description: "One fight's actions and timeline",
    tool: 'analyze_combat_recording',
    args: (encounterId) => ({ encounterId }),
  },
  {
    path: 'captures',
    name: 'captures',
    description: 'Packet captures, newest first',
    tool: 'network_capture_status',
  },
  {
    path: 'captures/{id}',
    name: 'capture',
    description: 'The state and counts of one packet capture',
    tool: 'network_capture_status',
    args: (sessionId) => ({ sessionId }),
    keys: ['capture'],
  },
];

const SCHEME = 'afterlog://';

export const isTemplate = ({ path }: Resource) => path.endsWith('/{id}');

export const uriOf = (path: string, id?: string) =>
  SCHEME + (id === undefined ? path : `${path}/${encodeURIComponent(id)}`);

export function findResource(uri: string): { resource: Resource; id: string } | undefined {
  if (!uri.startsWith(SCHEME)) return undefined;
  const [collection, ...rest] = uri.slice(SCHEME.length).split('/');
  const id = decode(rest.join('/'));
  const resource = RESOURCES.find(({ path }) => path === (id ? `${collection}/{id}` : collection));
  return resource && { resource, id };
}

export function contentOf({ keys }: Resource, result: object): string {
  return JSON.stringify(
    keys ? Object.fromEntries(Object.entries(result).filter(([key]) => keys.includes(key))) : result,
  );
}
