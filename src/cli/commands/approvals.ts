import { createInterface } from 'node:readline';
import { Argument, type Command } from 'commander';
import { messageOf } from '../../common/errors.js';
import { ANSWERS, type Answer, type PendingApproval } from '../../tools/permissions/approvals.js';
import type { RecorderAccess } from '../access.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { complain, print, printable, printJson } from '../terminal.js';

function describe({ id, tool, risk, args, expiresAt }: PendingApproval): string {
  const secondsLeft = Math.max(0, Math.round((expiresAt - Date.now()) / 1000));
  return printable(`${id}  ${tool}  risk ${risk}  ${secondsLeft} s left  ${JSON.stringify(args)}`);
}

function answerOf(typed: string): Answer {
  if (typed === '') return 'no';
  return 'yes'.startsWith(typed) ? 'once' : (ANSWERS.find((candidate) => candidate.startsWith(typed)) ?? 'no');
}

async function askEach(access: RecorderAccess, approvals: PendingApproval[]): Promise<void> {
  const terminal = createInterface(process.stdin, process.stdout);
  const lines = terminal[Symbol.asyncIterator]();
  try {
    for (const approval of approvals) {
      const choices = approval.risk === 'critical' ? '[o]nce or [n]o' : '[o]nce, this [s]ession, [a]lways or [n]o';
      await print(describe(approval));
      terminal.setPrompt(`Allow ${choices}? `);
      terminal.prompt();
      const { done, value } = await lines.next();
      // Ctrl+C or Ctrl+D, which leaves the calls waiting.
      if (done) return await print('');
      const typed = value.trim().toLowerCase();
      const answer = answerOf(typed);
      // One call may have timed out while the others still wait.
      await access.owner('answer', { id: approval.id, answer }).then(
        () => print(`Answered ${answer}.`),
        (error) => complain(messageOf(error)),
      );
    }
  } finally {
    terminal.close();
  }
}

export function approvalsCommand(program: Command): void {
  program
    .command('approvals')
    .description('list the calls that wait for your approval, or answer one')
    .argument('[id]')
    .addArgument(new Argument('[answer]', 'session lasts until the recorder restarts').choices(ANSWERS))
    .option('--json', 'print the list as JSON')
    .action((id: string | undefined, answer: Answer | undefined, { json }: { json?: boolean }, command: Command) =>
      withAccess(configOptionsOf(command), async (access) => {
        if (id && answer) return print(`Answered ${(await access.owner('answer', { id, answer })).answer}.`);
        const approvals = (await access.owner('approvals', {})).approvals.filter((waiting) => !id || waiting.id === id);
        if (json) return printJson({ approvals });
        if (approvals.length === 0) return print('No call is waiting for approval.');
        if (process.stdin.isTTY) return askEach(access, approvals);
        await print(`${approvals.map(describe).join('\n')}\nAnswer with: afterlog approvals <id> ${ANSWERS.join('|')}`);
      }),
    );
}
