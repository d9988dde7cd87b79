import type { EventInput } from '../../events/event.js';
import { savedState } from '../decoder-state.js';
import { type LineFormat, malformedInput } from '../format.js';
import { decodeActPacketLine } from '../packets/act-packet-line.js';
import { ActLine, looksLikeActLine } from './act-line.js';
import { type ActState, actState } from './act-state.js';
import { decodeAction, decodeCastStart, decodeCastStop, decodeDeath, decodeTick } from './action-lines.js';
import {
  decodeActorAdded,
  decodeActorRemoved,
  decodeHp,
  decodeLocalPlayer,
  decodeParty,
  decodeTargetable,
} from './actor-lines.js';
import { decodeChat } from './chat-lines.js';
import { decodeCombatFlag, decodeDirector, decodeHiddenName, decodeZone } from './duty-lines.js';
import { decodeActorMemory, lineLogEvent } from './other-lines.js';
import { decodeStatus } from './status-lines.js';

const DECODERS = new Map<number, (line: ActLine, state: ActState) => EventInput[]>([
  [0, decodeChat],
  [1, decodeZone],
  [2, decodeLocalPlayer],
  [3, decodeActorAdded],
  [4, decodeActorRemoved],
  [11, decodeParty],
  [20, decodeCastStart],
  [21, decodeAction],
  [22, decodeAction],
  [23, decodeCastStop],
  [24, decodeTick],
  [25, decodeDeath],
  [26, decodeStatus],
  [30, decodeStatus],
  [33, decodeDirector],
  [34, decodeTargetable],
  [37, decodeHp],
  [38, decodeHp],
  [39, decodeHp],
  [252, (line) => [decodeActPacketLine(line.fields.slice(2), line.timestamp)]],
  [260, decodeCombatFlag],
  [261, decodeActorMemory],
  [262, decodeHiddenName],
]);

/** The network log that ACT and IINACT write for FFXIV. Every line gives at least one event. */
export const act: LineFormat = {
  name: 'act',
  recognises: looksLikeActLine,
  createDecoder(_options, saved = {}) {
    const state = actState.parse(saved);
    return {
      decode(text, unterminated) {
        const line = new ActLine(text);
        if (unterminated && line.hashLength < state.hashLength) {
          throw malformedInput('The last line was cut short: it does not end in a whole hash.');
        }
        state.hashLength = line.hashLength || state.hashLength;
        return DECODERS.get(line.type)?.(line, state) ?? [lineLogEvent(line)];
      },
      save: () => savedState(state),
    };
  },
};
