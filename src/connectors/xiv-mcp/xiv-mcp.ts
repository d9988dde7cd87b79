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
    return async (session) => (await import('./watcher.js')).watch(settings, session, permissions);
  },
  probe: async (settings, context) => (await import('./plugin.js')).describe(settings, context),
});
