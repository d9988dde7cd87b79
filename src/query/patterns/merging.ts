import { groupBy } from '../../common/collections.js';
import { type Token, WILDCARD } from './tokens.js';

// The last step of grouping: finds the values that look like words, such as names, by how many of them occur in the same
// place. A few different words are more likely different messages: "VM started", "VM paused", "VM stopped".

/** How many different words must occur in a place to make it a value. */
const WORDS_NEEDED = { afterUser: 2, afterEquals: 4, usually: 5, inShortMessage: 10, forStates: 12 };
/** A message with fewer other words says too little about what the place is for. */
const ENOUGH_CONTEXT = 3;
const MOST_PLACES_AT_ONCE = 3;

/** Words that say that something went wrong. They are never taken for a value, which would hide them. */
export const TROUBLE = /error|exception|fail|fatal|panic|crash|denied|refused|corrupt|timeout|timed out|unable|cannot/i;
const STATE = /^[a-zA-Z][a-z]{2,}(?:ed|ing)$|^[A-Z_]{3,}$/;
const BEFORE_USER = /^(?:for|by|as|of) (?:user|player|account)$/i;

/** The keys of a template's tokens. */
type Keys = string[];

const isWord = (key = '') => /\p{L}/u.test(key);
const mayVary = (key = '') => key === WILDCARD || (isWord(key) && !TROUBLE.test(key));

function wordsNeeded(keys: Keys, place: number, context: number, words: string[]): number {
  if (BEFORE_USER.test(`${keys[place - 2]} ${keys[place - 1]}`)) return WORDS_NEEDED.afterUser;
  if (words.filter((word) => STATE.test(word)).length > words.length / 2) return WORDS_NEEDED.forStates;
  if (context < ENOUGH_CONTEXT) return WORDS_NEEDED.inShortMessage;
  return keys[place - 1] === '=' ? WORDS_NEEDED.afterEquals : WORDS_NEEDED.usually;
}

/** `alike` are the same except at `places`. */
function areValues(alike: Keys[], places: number[]): boolean {
  const [keys = []] = alike;
  const context = keys.filter((key, place) => !places.includes(place) && isWord(key)).length;
  if (context < places.length) return false;
  return places.every((place) => {
    const words = [...new Set(alike.map((other) => other[place] ?? ''))];
    // A place that holds a value in some messages is for values, unless it begins the message.
    if (words.includes(WILDCARD) && place > 0 && context >= ENOUGH_CONTEXT) return true;
    return words.length >= wordsNeeded(keys, place, context, words);
  });
}

/** Masks the places that `placesOf` proposes for a template, if enough templates differ only there. */
function maskValues(templates: Keys[], placesOf: (keys: Keys) => number[]): void {
  const proposals = templates.map((keys) => ({ keys, places: placesOf(keys) })).filter(({ places }) => places.length);
  const rest = ({ keys, places }: { keys: Keys; places: number[] }) =>
    keys.map((key, place) => (places.includes(place) ? '' : key)).join(' ');
  for (const group of groupBy(proposals, rest).values()) {
    const [alike, places = []] = [group.map(({ keys }) => keys), group[0]?.places];
    if (alike.length < 2 || !areValues(alike, places)) continue;
    for (const keys of alike) for (const place of places) keys[place] = WILDCARD;
  }
}

function maskSameLength(templates: Keys[]): void {
  const [first = []] = templates;
  const columns = first.map((_, place) => groupBy(templates, (keys) => keys[place]));
  const sharing = (keys: Keys, place: number) => columns[place]?.get(keys[place])?.length ?? templates.length;
  // Each template's places, the one with its rarest word first. Only these are tried, which bounds the work.
  const rarest = new Map(
    templates.map((keys) => {
      const places = [...keys.keys()].filter(
        (place) => sharing(keys, place) < templates.length && mayVary(keys[place]),
      );
      return [keys, places.sort((a, b) => sharing(keys, a) - sharing(keys, b)).slice(0, MOST_PLACES_AT_ONCE)];
    }),
  );
  for (const place of first.keys()) maskValues(templates, (keys) => (rarest.get(keys)?.includes(place) ? [place] : []));
  for (let count = 2; count <= MOST_PLACES_AT_ONCE; count++) {
    maskValues(templates, (keys) => {
      const words = rarest.get(keys)?.filter((place) => keys[place] !== WILDCARD) ?? [];
      return words.length < count ? [] : words.slice(0, count);
    });
  }
}

/** Makes values of the words that turn out to be values, by changing their tokens' keys. */
export function findWordValues(templates: Token[][]): void {
  for (const sameLength of groupBy(templates, ({ length }) => length).values()) {
    if (sameLength.length < 2) continue;
    const keys = sameLength.map((tokens) => tokens.map(({ key }) => key));
    maskSameLength(keys);
    for (const [index, tokens] of sameLength.entries()) {
      for (const [place, token] of tokens.entries()) token.key = keys[index]?.[place] ?? token.key;
    }
  }
}
