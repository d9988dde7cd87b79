import { type Command, Option } from 'commander';
import { KINDS, type Kind } from '../../events/event.js';
import type { RecorderAccess } from '../access.js';
import { configOptionsOf, withAccess } from '../data-directory.js';
import { commaList } from '../options.js';
import { inform, print, table } from '../terminal.js';

async function list(access: RecorderAccess): Promise<void> {
  const { producers } = await access.owner('producers', {});
  const rows = producers.map(({ name, kinds, suspended }) => [name, kinds.join(', '), suspended?.reason ?? '']);
  await print(rows.length > 0 ? table(['Producer', 'Kinds', 'Suspended'], rows) : 'No producer has a token.');
}

export function producersCommand(program: Command): void {
  const producers = program.command('producers').description('manage the tokens that can only push');
  const run = (work: (access: RecorderAccess) => Promise<unknown>) =>
    withAccess(configOptionsOf(producers), work).then(() => {});
  producers
    .command('list', { isDefault: true })
    .description('show each producer, and why it is suspended')
    .action(() => run(list));
  producers
    .command('add')
    .description('make a token that can push only as this source, and print it')
    .argument('<name>')
    .addOption(new Option('--kinds <list>', `of ${KINDS.join(', ')}`).argParser(commaList).makeOptionMandatory())
    .option('--suspend-on-violation', 'suspend it if it pushes anything else')
    .action((name: string, options: { kinds: Kind[]; suspendOnViolation?: boolean }) =>
      run(async (access) => print((await access.owner('addProducer', { name, ...options })).token)),
    );
  producers
    .command('remove')
    .description('revoke its token')
    .argument('<name>')
    .action((name: string) => run((access) => access.owner('removeProducer', { name }).then(() => inform('Removed.'))));
  producers
    .command('resume')
    .description('lift a suspension')
    .argument('<name>')
    .action((name: string) => run((access) => access.owner('resumeProducer', { name }).then(() => inform('Resumed.'))));
}
