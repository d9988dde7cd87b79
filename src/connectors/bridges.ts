import { agentBridgeConnector } from './agent-bridge/agent-bridge.js';
import { foundryConnector } from './foundry/foundry.js';
import { xivMcpConnector } from './xiv-mcp/xiv-mcp.js';

export const BRIDGES = [foundryConnector, agentBridgeConnector, xivMcpConnector] as const;
