import { z } from 'zod';
import { poll } from '../../common/async.js';
import { defineConnector } from '../connector.js';
import { sourceFailure } from '../net/peer.js';
import { identity, pollSetting, timeoutSetting, urlSetting } from '../settings.js';
import { NO_CLIENT, UtilityClient, WHO } from './utility.js';

export const agentBridgeConnector = defineConnector({
  type: 'agent-bridge',
  settings: z.strictObject({
    ...identity('agent-bridge'),
    url: urlSetting('http', 'http://127.0.0.1:45831'),
    logs: z.boolean().default(true),
    state: z.boolean().default(true),
    pollMs: pollSetting(1000),
    timeoutMs: timeoutSetting,
  }),
  addressKey: 'url',
  // Chat and logs are buffered, but the state changes of an outage are lost.
  continuity: 'live',

  create(settings) {
    let hasPolled = false;
    return async (session) => {
      const { BridgeReader } = await import('./bridge-reader.js');
      const reader = new BridgeReader(new UtilityClient(settings, session.signal), session, settings);
      return poll(settings.pollMs, session.signal, () => {
        const isFirstPoll = !hasPolled && session.saved() === undefined;
        hasPolled = true;
        return reader.poll(isFirstPoll);
      });
    };
  },

  async probe(settings, { signal }) {
    const listing = await new UtilityClient(settings, signal).instances();
    const length = 'receipt' in listing ? listing.receipt.length : 0;
    if (length === 0) throw sourceFailure(NO_CLIENT);
    return `${WHO} sees ${length} game ${length === 1 ? 'client' : 'clients'}.`;
  },
});
