import { defineConnector } from '../connector.js';
import { foundrySettings } from './settings.js';

export const foundryConnector = defineConnector({
  type: 'foundry',
  settings: foundrySettings,
  addressKey: 'url',
  continuity: 'live',
  create: (settings) => async (session) => (await import('./follow.js')).follow(settings, session),
  probe: async (settings, context) => (await import('./follow.js')).probe(settings, context),
});
