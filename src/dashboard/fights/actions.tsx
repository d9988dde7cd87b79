import { localDate } from '../../common/text.js';
import { callTool, download } from '../api.js';
import { useAction } from '../queries.js';
import { navigate } from '../route.js';
import { Button, ErrorMessage, LinkButton } from '../ui/components.js';
import { Select } from '../ui/inputs.js';
import type { Fight } from './fight-data.js';
import { describePull, fightName } from './labels.js';

export interface ActionProps {
  fight: Fight;
  /** The one that it is compared with. */
  other?: Fight;
  /** Those that it could be compared with. */
  listed: Fight[];
  onChanged(): void;
}

/** Without the fight's name, which can be a player's. */
const fileNameOf = ({ id, startedAt }: Fight, anonymise: boolean) =>
  `fight-${localDate(startedAt)}-${id.slice(0, 8)}${anonymise ? '-anonymised' : ''}.ndjson`;

/** The pulls of the same boss come first. */
function choicesOf({ fight, other, listed }: ActionProps) {
  const all = other && !listed.some(({ id }) => id === other.id) ? [other, ...listed] : listed;
  const isElsewhere = (pull: Fight) => Number(fightName(pull) !== fightName(fight));
  return all
    .filter(({ id }) => id !== fight.id)
    .sort((a, b) => isElsewhere(a) - isElsewhere(b))
    .map((pull) => [pull.id, describePull(pull)] as const);
}

export function Actions(props: ActionProps) {
  const { fight, other, onChanged } = props;
  const { error, run } = useAction(onChanged);
  const pin = () => run(callTool('combat_recording_configure', { [fight.pinned ? 'unpin' : 'pin']: [fight.id] }));
  const save = (anonymise: boolean) => run(download(fileNameOf(fight, anonymise), { encounter: fight.id, anonymise }));
  const choices = choicesOf(props);
  return (
    <>
      <div class="actions">
        {choices.length > 0 && (
          <Select
            label="Compare with"
            value={other?.id ?? ''}
            options={[['', 'Compare with…'], ...choices]}
            onChange={(versus) => navigate({ versus })}
          />
        )}
        {other && <LinkButton changes={{ versus: undefined }}>Stop comparing</LinkButton>}
        <Button onClick={pin}>{fight.pinned ? 'Unpin' : 'Pin'}</Button>
        <Button onClick={() => save(false)}>Export</Button>
        <Button onClick={() => save(true)}>Export anonymised</Button>
      </div>
      <ErrorMessage error={error} />
    </>
  );
}
