import { defineConnector } from '../connector.js';
import { Permissions } from './permissions.js';
import { xivMcpSettings } from './settings.js';

export const xivMcpConnector = defineConnector({
  type: 'xiv-mcp',
  settings: xivMcpSettings,
  addressKey: 'url',
  continuity: 'live',
  create(settings) {
    const permissions = new Permissions();
    return async (session) => (await import('./poller.js')).pollPlugin(settings, session, permissions);
  },
  probe: async (settings, context) => (await import('./client.js')).probe(settings, context),
});
