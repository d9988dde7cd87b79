const NONE = '–';
const whole = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const time = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short', hourCycle: 'h23' });

const orNone = (format: (value: number) => string) => (value?: number) => (value === undefined ? NONE : format(value));

export const count = orNone(whole.format);
export const compact = orNone(short.format);
export const percent = orNone((value) => `${value.toFixed(1)}%`);
export const timeOfDay = orNone(time.format);
export const dateAndTime = orNone(day.format);
export const plural = (amount: number, noun: string) => `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
export const preciseTime = (unixMs: number) =>
  `${timeOfDay(unixMs)}.${String(new Date(unixMs).getMilliseconds()).padStart(3, '0')}`;
export const hex = (value: number, digits: number) => value.toString(16).toUpperCase().padStart(digits, '0');

/** Time from the pull, as m:ss. */
export function clock(ms: number): string {
  const seconds = Math.floor(Math.abs(ms) / 1000);
  return `${ms < 0 ? '−' : ''}${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export const size = orNone((bytes) => {
  const unit = Math.max(
    0,
    BYTE_UNITS.findLastIndex((_, power) => bytes >= 1024 ** power),
  );
  return `${Math.round((bytes / 1024 ** unit) * 10) / 10} ${BYTE_UNITS[unit]}`;
});
