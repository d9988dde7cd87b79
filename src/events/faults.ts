import { z } from 'zod';

const FAULTS_NAMED = 5;

/** Words what a schema refused, each fault after the path to it. */
export function faultsOf({ issues }: z.ZodError, most = FAULTS_NAMED): string {
  return issues
    .slice(0, most)
    .map(({ path, message }) => [z.core.toDotPath(path), message].filter(Boolean).join(': '))
    .join('; ');
}
