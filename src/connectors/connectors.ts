import { z } from 'zod';
import { AfterlogError, quote } from '../common/errors.js';
import { agentBridgeConnector } from './agent-bridge/agent-bridge.js';
import type { ConnectorType } from './connector.js';
import { dalamudMcpConnector } from './dalamud-mcp/dalamud-mcp.js';
import { deucalionConnector } from './deucalion/deucalion.js';
import { fileConnector } from './files/follow/file-connector.js';
import { foundryConnector } from './foundry/foundry.js';
import { natsConnector } from './nats/nats.js';
import { overlayPluginConnector } from './overlayplugin/overlayplugin.js';
import { xivMcpConnector } from './xiv-mcp/xiv-mcp.js';

const CONNECTORS = [
  fileConnector,
  overlayPluginConnector,
  dalamudMcpConnector,
  deucalionConnector,
  natsConnector,
  foundryConnector,
  agentBridgeConnector,
  xivMcpConnector,
] as const;

const [first, ...others] = CONNECTORS;
export const connectorSettings = z.discriminatedUnion('type', [first.settings, ...others.map((type) => type.settings)]);
export type ConnectorSettings = z.output<typeof connectorSettings>;

export function connectorType(name: string): ConnectorType {
  const found = CONNECTORS.find(({ type }) => type === name);
  if (found) return found;
  const known = CONNECTORS.map(({ type }) => type).join(', ');
  throw new AfterlogError('invalid_argument', `${quote(name)} is no type of connector. Use one of ${known}.`);
}
