import { describePromises } from '../contract/promises.js';
import { sharedNats } from './nats.js';

const nats = sharedNats(3);

describePromises(() => ({ nats: nats.newStream() }));
