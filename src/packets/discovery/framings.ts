import { sumOf } from '../../common/collections.js';
import { toHex } from '../bytes.js';
import type { Framing } from '../framing/framing.js';
import { type Fit, findLengthFields } from './length-field.js';
import { findOpcodeField } from './opcode-field.js';
import { byteShares, bytesOf, headerBits, type Run, type Sample } from './sample.js';

const MAX_FRAMINGS = 3;
const DELIMITERS = ['\r\n', '\n\0', '\0', '\n', '\r', '\x03', '\x1e'].map((text) => Buffer.from(text));
const MIN_MESSAGES = 3;
/** As a share of the frames. A smaller gain does not make up for a smaller sample. */
const MUCH_BETTER_ALIGNED = 0.15;
const TLS_RECORD = /^1[4-7]030[1-4]/;
/** The fewest bytes in which randomness shows. */
const ENOUGH_BYTES = 200;

export const NOTHING_FITS =
  'The bytes have structure, but no length field or delimiter explains them. Sizes may depend on the opcode.';

const TEXT_NOTE =
  'The messages are text, whose values have no fixed offsets. Read them in query_sql: select decode(unhex(hex)) from packets.';

export interface Discovery {
  framings: Framing[];
  /** Why there is none. */
  reason?: string;
  note?: string;
}

const isTls = ({ bytes }: Run) => TLS_RECORD.test(bytes.toString('hex', 0, 3));

/** Whether the bytes are about as evenly spread as random ones, by their chi-squared statistic. */
function looksRandom(runs: Run[]): boolean {
  const chiSquared = bytesOf(runs) * sumOf(byteShares(runs), (share) => 256 * (share - 1 / 256) ** 2);
  return chiSquared < 400 + bytesOf(runs) / 20;
}

/** A delimiter that stands between pieces of text, and ends most frames unless they are cut anywhere. */
function findDelimiter(runs: Run[]): Buffer | undefined {
  const fits = DELIMITERS.map((delimiter) => {
    const pieces = runs.flatMap(({ bytes }) => bytes.toString().split(delimiter.toString()));
    const text = pieces.join('');
    const isText = (text.match(/[^\P{Cc}\t\r\n]|\ufffd/gu)?.length ?? 0) <= text.length / 100;
    const endings = sumOf(
      runs,
      ({ bytes, frameEnds }) =>
        frameEnds.filter((end) => delimiter.equals(bytes.subarray(end - delimiter.length, end))).length,
    );
    return { delimiter, endings, holds: isText && pieces.filter(Boolean).length - runs.length >= MIN_MESSAGES - 1 };
  }).filter(({ holds }) => holds);
  const most = Math.max(...fits.map(({ endings }) => endings));
  return fits.find(({ endings }) => endings >= 0.9 * most)?.delimiter;
}

function whyNone(runs: Run[]): string {
  if (bytesOf(runs) < ENOUGH_BYTES) return `${bytesOf(runs)} bytes are too few to tell. Capture more traffic.`;
  if (looksRandom(runs))
    return 'The bytes look random, so they are encrypted or compressed. Capture them inside the game, before that step.';
  return NOTHING_FITS;
}

/** What follows a hole starts in mid-message, where any byte passes for a short length. It may be best left out. */
async function lengthFieldsOf(runs: Run[], areDatagrams: boolean, signal: AbortSignal | undefined): Promise<Fit[]> {
  const ofAll = await findLengthFields(runs, areDatagrams, signal);
  const beginnings = runs.filter(({ followsHole }) => !followsHole);
  if (beginnings.length === runs.length) return ofAll;
  const ofBeginnings = await findLengthFields(beginnings, areDatagrams, signal);
  const alignment = ([best]: Fit[]) => (best ? Number(best.isAligned) * best.aligned : -1);
  return alignment(ofBeginnings) > alignment(ofAll) + MUCH_BETTER_ALIGNED ? ofBeginnings : ofAll;
}

/** The framings that fit the sample, the likeliest first. A port with both TCP and UDP is judged by what has more bytes. */
export async function findFramings(sample: Sample, signal?: AbortSignal): Promise<Discovery> {
  const streams = sample.takeRuns();
  const areDatagrams = bytesOf(sample.datagrams) > bytesOf(streams);
  const runs = areDatagrams ? sample.datagrams : streams;
  if (!areDatagrams && bytesOf(runs.filter(isTls)) > bytesOf(runs) / 2)
    return { framings: [], reason: 'This is TLS, so the messages are encrypted. Capture them inside the game.' };

  const delimiter = areDatagrams ? undefined : findDelimiter(runs);
  const fits = await lengthFieldsOf(runs, areDatagrams, signal);
  // Text can hold a letter that passes for a length, but then all its lines are of a few sizes.
  const sizes = new Set(fits[0]?.messages.map(({ length }) => length)).size;
  if (delimiter && !(fits[0]?.aligned === 1 && sizes > 3))
    return { framings: [{ delimiter: toHex(delimiter) }], note: TEXT_NOTE };
  if (fits.length > 0) {
    const framings = fits
      .slice(0, MAX_FRAMINGS)
      .map(({ field, messages }) => ({ ...field, ...findOpcodeField(messages, field) }));
    const notes = [
      sizes === 1 && 'All these messages have one size, so the length field is a guess.',
      !fits[0]?.isAligned &&
        'Frames end anywhere, so if the capture began in mid-message, the offsets are all shifted.',
    ];
    return { framings, note: notes.filter(Boolean).join(' ') };
  }
  const datagrams = sample.datagrams.map(({ bytes }) => bytes);
  const hasHeaders = headerBits(datagrams, 8, byteShares(runs)) > Math.max(30, datagrams.length);
  if (areDatagrams && (hasHeaders || !looksRandom(runs)))
    return { framings: [{ datagram: true, ...findOpcodeField(datagrams, {}) }] };
  return { framings: [], reason: whyNone(runs) };
}
