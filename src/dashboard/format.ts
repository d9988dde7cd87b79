import { formatBytes, hasDate, localDate } from '../common/text.js';

const NONE = '–';
const integer = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const oneDecimal = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const tenths = new Intl.NumberFormat(undefined, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const significant = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const time = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium' });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });

const orNone = (format: (value: number) => string) => (value?: number) => (value === undefined ? NONE : format(value));
/** A time that no date can hold, as one in nanoseconds, is shown as it was recorded. */
const dated = (format: Intl.DateTimeFormat) => orNone((ms) => (hasDate(ms) ? format.format(ms) : String(ms)));

export const count = orNone(integer.format);
/** Any measured value: fractions keep their digits, so that 0.4 is not shown as 0. */
export const decimal = orNone((value) => (Math.abs(value) < 1000 ? significant : oneDecimal).format(value));
export const compact = orNone(short.format);
export const percent = orNone((value) => `${tenths.format(value)}%`);
export const seconds = (ms: number) => `${tenths.format(ms / 1000)} s`;
export const size = orNone(formatBytes);
export const timeOfDay = dated(time);
export const dateOnly = dated(date);
export const dateAndTime = dated(day);
export const plural = (amount: number, noun: string) => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
export const preciseTime = (unixMs: number) =>
  hasDate(unixMs) ? `${timeOfDay(unixMs)}.${String(new Date(unixMs).getMilliseconds()).padStart(3, '0')}` : NONE;
export const preciseDateAndTime = (unixMs: number) =>
  hasDate(unixMs) ? `${localDate(unixMs)} ${preciseTime(unixMs)}` : String(unixMs);
export const hex = (value: number, digits: number) => value.toString(16).toUpperCase().padStart(digits, '0');
