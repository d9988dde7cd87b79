import { ZodError } from 'zod';
import { messageOf } from '../../common/errors.js';
import { describeIssues } from '../../common/schemas.js';
import type { ConnectorSession } from '../connector.js';

/** Runs a step that may throw on bad input. On an error, counts a problem that names `what` and returns `[]`. */
export type Attempt = <Result>(what: string, step: () => Result[]) => Result[];

const describeError = (error: unknown) => (error instanceof ZodError ? describeIssues(error, 1) : messageOf(error));

export function createAttempt({ skip }: Pick<ConnectorSession, 'skip'>): Attempt {
  return (what, step) => {
    try {
      return step();
    } catch (error) {
      // The parser's message would quote the text, which may be private.
      skip(`${what} was skipped: ${error instanceof SyntaxError ? 'it is not JSON' : describeError(error)}.`);
      return [];
    }
  };
}
