import type { Facets } from '../../recorder/facets.js';

const RISK_LEVELS = ['none', 'low', 'medium', 'high', 'critical'] as const;
export type Risk = (typeof RISK_LEVELS)[number];

export const RISKS = {
  read: 'none',
  subscribe: 'low',
  mark: 'low',
  capture: 'low',
  tune: 'low',
  readFiles: 'medium',
  writeFiles: 'medium',
  network: 'high',
  settings: 'high',
  discard: 'critical',
} as const satisfies Record<string, Risk>;

export type Capability = keyof typeof RISKS;

/** The capability that a tool gains by using each facet. */
export const FACETS = {
  log: 'read',
  status: 'read',
  bookmarks: 'read',
  subscriptions: 'subscribe',
  marker: 'mark',
  collection: 'tune',
  encounters: 'read',
  reviews: 'read',
  encounterControl: 'settings',
  encounterFiles: 'writeFiles',
  inbox: 'readFiles',
  captures: 'read',
  captureControl: 'capture',
  packetCatalog: 'read',
  protocolFiles: 'writeFiles',
  opcodeDownload: 'network',
  deleter: 'discard',
} as const satisfies Record<keyof Facets, Capability>;

export type Facet = keyof typeof FACETS;

type Capable = { capabilities: Capability[] };

/** A tool's risk is that of its riskiest capability. */
export function riskOf({ capabilities }: Capable): Risk {
  return RISK_LEVELS.findLast((risk) => capabilities.some((capability) => RISKS[capability] === risk)) ?? 'none';
}

export function isMutating(tool: Capable): boolean {
  return riskOf(tool) === 'high' || riskOf(tool) === 'critical';
}
