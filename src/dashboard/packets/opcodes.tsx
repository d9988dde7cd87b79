import type { ToolResult } from '../../tools/catalog.js';
import { count, plural } from '../format.js';
import { linkWith, navigate } from '../route.js';
import { Badge } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import { moveWithArrows } from './arrow-keys.js';
import { ALL_ROWS, NO_OPCODE, type Scope, useCaptureTool } from './scope.js';

export type Opcodes = Extract<ToolResult<'network_capture_list'>, { groups: unknown }>;
type Group = Opcodes['groups'][number];

export function useOpcodes(scope: Scope) {
  const args = { ...scope.args, groupBy: 'opcode', count: ALL_ROWS };
  const { data, error } = useCaptureTool(scope, 'network_capture_list', args, { follows: true });
  return { data: data && 'groups' in data ? data : undefined, error };
}

export const hasOpcodes = ({ groups }: Opcodes) => groups.some(({ opcode }) => opcode !== null);

export const matches = ({ opcodes, direction }: Scope['filter'], group: Group) =>
  (opcodes ?? group.opcode) === group.opcode && (direction ?? group.direction) === group.direction;

type Labelled = { opcodeHex?: string; opcodeName?: string | null; opcodeNames?: string[]; opcodeRegion?: string };

/** A name with a region is from FFXIV's opcode table, which may be of another patch. The others are the user's own. */
export function OpcodeLabel({ of: { opcodeHex, opcodeName, opcodeNames, opcodeRegion } }: { of: Labelled }) {
  const name = opcodeName ?? opcodeNames?.join(' or ');
  return (
    <>
      <code>{opcodeHex ?? '–'}</code> {name && opcodeRegion ? <Unverified name={name} /> : name}
    </>
  );
}

const Unverified = ({ name }: { name: string }) => (
  <>
    <em>{name}</em> <Badge tone="warn">unverified</Badge>
  </>
);

function TableNote({ region, regions }: { region: string; regions: string[] }) {
  return (
    <p class="note">
      Names are unverified: each patch and region numbers its opcodes anew. They are from the table for{' '}
      <Select
        label="Region"
        value={region}
        options={[...new Set([...regions, region])].map((name) => [name, name])}
        onChange={(region) => navigate({ region })}
      />
    </p>
  );
}

export function OpcodeList({ scope, opcodes, regions }: { scope: Scope; opcodes: Opcodes; regions: string[] }) {
  const { filter, noun } = scope;
  if (opcodes.matched === 0) return null;
  if (!hasOpcodes(opcodes)) {
    return (
      <p class="card note">
        These {noun}s have no opcodes. <a href={linkWith({ view: 'discover' })}>Find a framing</a> that cuts them into
        kinds of messages.
      </p>
    );
  }
  const groups = opcodes.groups.filter(({ opcode }) => opcode !== null);
  const without = opcodes.groups.filter(({ opcode }) => opcode === null).reduce((sum, { count }) => sum + count, 0);
  const isChosen = (group: Group) => filter.opcodes !== undefined && matches(filter, group);
  const showsAll = !groups.some(isChosen);
  return (
    <nav class="card list" aria-label="Opcodes" onKeyDown={moveWithArrows}>
      <h3>Opcodes</h3>
      {opcodes.opcodeMapping && regions.length > 0 && (
        <TableNote region={opcodes.opcodeMapping.region} regions={regions} />
      )}
      <a
        class="item"
        aria-current={filter.opcodes === undefined}
        tabIndex={showsAll ? 0 : -1}
        href={linkWith(NO_OPCODE)}
      >
        <span>All</span>
        <small>{count(opcodes.matched)}</small>
      </a>
      {groups.map((group) => {
        const { opcode, direction, channel, opaque } = group;
        return (
          <a
            key={`${opcode} ${direction} ${channel} ${opaque}`}
            class="item"
            aria-current={isChosen(group)}
            tabIndex={isChosen(group) ? 0 : -1}
            href={linkWith({ ...NO_OPCODE, opcode: opcode ?? undefined, direction })}
          >
            <span class="opcode">
              <OpcodeLabel of={group} />{' '}
              <small>{[channel !== 'zone' && channel, direction].filter(Boolean).join(' ')}</small>
            </span>
            <small>{count(group.count)}</small>
          </a>
        );
      })}
      {without > 0 && <p class="note">{plural(without, noun)} without an opcode.</p>}
      {opcodes.hasMore && (
        <p class="note">{plural(opcodes.total - opcodes.groups.length, 'rarer opcode')} not listed.</p>
      )}
    </nav>
  );
}
