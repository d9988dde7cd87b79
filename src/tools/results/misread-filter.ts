import { z } from 'zod';
import { quote } from '../../common/errors.js';
import { KINDS } from '../../events/event.js';
import { type Comparison, formatWhere } from '../../query/comparisons.js';
import { select } from '../../query/filter.js';
import { type Misreading, possibleMisreading } from '../../query/misreadings.js';
import { dataPath } from '../../query/paths.js';
import { groupRows } from '../../query/rows.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { clipNote } from './empty-result.js';

const names = z.array(z.string()).optional();
const scope = z.object({ types: names, kinds: z.array(z.enum(KINDS)).optional(), sources: names, where: names });
/** What this check reads of any tool's arguments. Each of `steps` is a filter too. */
const checkedArguments = scope.extend({ afterId: z.number().optional(), steps: z.array(scope).default([]) });

type Log = Pick<EventLog, 'scanColumns'>;

export type Suspect = Misreading & { filter: z.output<typeof scope>; afterId?: number };

/** The comparisons in a tool's arguments that may not mean what they seem to. */
export function suspectsIn(args: unknown): Suspect[] {
  const { data } = checkedArguments.safeParse(args);
  if (!data) return [];
  return [data, ...data.steps].flatMap(({ types, kinds, sources, where = [] }) =>
    where
      .flatMap((text) => possibleMisreading(text) ?? [])
      .map((misreading) => ({ ...misreading, filter: { types, kinds, sources }, afterId: data.afterId })),
  );
}

async function storedValues(log: Log, { filter, afterId, comparison }: Suspect, signal?: AbortSignal) {
  const values = new Set<unknown>();
  const hasField: Comparison = { ...comparison, operator: 'exists' };
  await log.scanColumns(select(filter, hasField), { afterId, signal }, (block, rows) => {
    const column = dataPath(comparison.path).column(block);
    if (!column.numbers) for (const row of groupRows([column], rows).firstRows) values.add(column.at(row));
  });
  return [...values];
}

/** What is wrong with the first suspect that is misread, judged only from what the caller may see. */
export async function explainMisread(log: Log, suspects: Suspect[], signal?: AbortSignal): Promise<string | undefined> {
  for (const suspect of suspects) {
    const advice = suspect.explain(suspect.needsValues ? await storedValues(log, suspect, signal) : []);
    if (advice) return clipNote(`where ${quote(suspect.text)} may not select what you mean. ${advice}`);
  }
  return undefined;
}

/** Adds to the result's `note`, unless that is already about the same comparison. */
export async function withMisreadNote(log: Log, suspects: Suspect[], result: object, signal?: AbortSignal) {
  const note = 'note' in result && typeof result.note === 'string' ? result.note : '';
  const unexplained = suspects.filter(({ comparison }) => !note.includes(`where ${quote(formatWhere(comparison))}`));
  const added = await explainMisread(log, unexplained, signal);
  return added ? { ...result, note: `${added} ${note}`.trim() } : result;
}
