import { isData, type RecordedEvent } from './event.js';

/** The `level` of a `log` event, from the least severe to the most. */
export const LEVELS = ['verbose', 'debug', 'information', 'warning', 'error', 'fatal'] as const;
export type Level = (typeof LEVELS)[number];

/** Higher is more severe. No level at all is below every level. */
export const severityOf = (level: Level | undefined) => (level ? LEVELS.indexOf(level) : -1);

/** What Serilog, .NET, Unity, Unreal, BepInEx, Java, syslog, Go, npm and Android call each level. */
const SPELLINGS: Record<Level, string> = {
  verbose: 'v t vrb verb veryverbose trace trc trce finer finest silly',
  debug: 'd dbg dbug debu fine config',
  information: 'i inf info informational log display message msg notice note success http',
  warning: 'w wrn warn warnings',
  error: 'e err eror erro errors severe exception assert dpanic',
  fatal: 'f ftl fata critical crit crt panic pani alert emerg emergency',
};

const LEVEL_OF_SPELLING = new Map(
  LEVELS.flatMap((level) => [level, ...SPELLINGS[level].split(' ')].map((spelling) => [spelling, level] as const)),
);

/** The scale of pino and bunyan: 10 is verbose and 60 is fatal. Smaller numbers mean opposite things to different loggers. */
const levelOfNumber = (number: number) => LEVELS[Math.floor(number / 10) - 1];

/** Reads a level in any usual spelling and case, or as a number from 10 to 60. Anything else is undefined. */
export function parseLevel(value: unknown): Level | undefined {
  if (typeof value === 'number') return levelOfNumber(value);
  if (typeof value !== 'string') return undefined;
  const text = value.trim().toLowerCase();
  const level = LEVEL_OF_SPELLING.get(text);
  if (level) return level;
  // OpenTelemetry and PostgreSQL number the steps within a level (`ERROR2`), and Go's slog writes `ERROR+2`.
  return /^\d\d$/.test(text) ? levelOfNumber(Number(text)) : LEVEL_OF_SPELLING.get(text.replace(/[+-]?\d$/, ''));
}

/** The keys of `data` that `levelOf` reads. A named OpenTelemetry event has its level under `otel`. */
export const LEVEL_FIELDS = ['level', 'otel'];

export function levelOf({ kind, data }: RecordedEvent): Level | undefined {
  const level = data?.level;
  // Outside a log, level 50 is a character's and not an error.
  const own = kind === 'log' || Number.isNaN(Number(level)) ? parseLevel(level) : undefined;
  return own ?? (isData(data?.otel) ? parseLevel(data.otel.level) : undefined);
}
