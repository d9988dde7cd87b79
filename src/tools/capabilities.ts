import type { Recorder } from '../recorder/recorder.js';

export type Risk = 'none' | 'low' | 'medium' | 'high' | 'critical';

export const RISKS = {
  read: 'none',
  subscribe: 'low',
  capture: 'low',
  tune: 'low',
  readFiles: 'medium',
  writeFiles: 'medium',
  network: 'high',
  settings: 'high',
  discard: 'critical',
} as const satisfies Record<string, Risk>;

export type Capability = keyof typeof RISKS;

/** The parts of the recorder that a tool can be given, and the capability that each amounts to. */
export const FACETS = {
  log: 'read',
  status: 'read',
  subscriptions: 'subscribe',
  collection: 'tune',
  encounters: 'read',
  encounterControl: 'settings',
  encounterFiles: 'writeFiles',
  inbox: 'readFiles',
  captures: 'read',
  captureControl: 'capture',
  packetCatalog: 'read',
  opcodeDownload: 'network',
} as const satisfies { [facet in keyof Recorder]?: Capability };

export type Facet = keyof typeof FACETS;

export function isMutating({ capabilities }: { capabilities: Capability[] }): boolean {
  return capabilities.some((capability) => RISKS[capability] === 'high' || RISKS[capability] === 'critical');
}
