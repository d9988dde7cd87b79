import { z } from 'zod';
import { AfterlogError, quote } from '../events/errors.js';
import type { ConnectorType } from './connector.js';
import { fileConnector } from './files/file-connector.js';

const CONNECTORS = [fileConnector] as const;

const [first, ...others] = CONNECTORS;
export const connectorSettings = z.discriminatedUnion('type', [
  first.settings,
  ...others.map((type: typeof first) => type.settings),
]);
export type ConnectorSettings = z.output<typeof connectorSettings>;

export function connectorType(name: string): ConnectorType {
  const found = CONNECTORS.find(({ type }) => type === name);
  if (found) return found;
  const known = CONNECTORS.map(({ type }) => type).join(', ');
  throw new AfterlogError('invalid_argument', `${quote(name)} is no type of connector. Use one of ${known}.`);
}
