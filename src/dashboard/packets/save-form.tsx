import type { ComponentChildren } from 'preact';
import { useAction } from '../queries.js';
import { ErrorMessage } from '../ui/components.js';
import { Field } from '../ui/inputs.js';

interface Props {
  nameLabel: string;
  name: string;
  onName(name: string): void;
  button: string;
  isDisabled?: boolean;
  /** What saving would overwrite. The form is sent only once that is ticked, so Enter alone overwrites nothing. */
  overwrites?: string;
  save(form: FormData): Promise<void>;
  /** Called after a failure too, which may come from a change that the page has not seen. */
  onSettled(): void;
  children?: ComponentChildren;
}

/** Saves something under a name. `children` are its other inputs. */
export function SaveForm({
  nameLabel,
  name,
  onName,
  button,
  isDisabled,
  overwrites,
  save,
  onSettled,
  children,
}: Props) {
  const { error, isBusy, run } = useAction(onSettled);
  return (
    <form
      class="save"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isBusy) void run(save(new FormData(event.currentTarget)));
      }}
    >
      {children}
      <div class="form">
        <Field label={nameLabel}>
          <input required value={name} onInput={(event) => onName(event.currentTarget.value)} />
        </Field>
        <button type="submit" class="primary" disabled={isDisabled}>
          {button}
        </button>
      </div>
      {overwrites && (
        <label key={overwrites} class="warning">
          <input type="checkbox" required /> {overwrites}
        </label>
      )}
      <ErrorMessage error={error} />
    </form>
  );
}
