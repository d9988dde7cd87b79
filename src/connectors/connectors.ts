import { z } from 'zod';
import type { Connector } from './connector.js';
import { fileConnector, fileSettings } from './files/file-connector.js';

export const connectorSettings = z.discriminatedUnion('type', [fileSettings]);
export type ConnectorSettings = z.output<typeof connectorSettings>;

/** `resolvePath` makes a path of the configuration absolute. */
export function createConnector(settings: ConnectorSettings, resolvePath: (path: string) => string): Connector {
  return fileConnector({ ...settings, path: resolvePath(settings.path) });
}
