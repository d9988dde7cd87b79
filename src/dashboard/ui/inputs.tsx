import type { ComponentChildren, ComponentProps, TargetedEvent } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { navigate, type PageProps } from '../route.js';

/** A control with its label above it. */
export function Field({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child.
    <label class="field">
      {label}
      {children}
    </label>
  );
}

/** A form whose controls keep their own text. It hands over the values by name, without the empty ones. */
export function Form({ onSubmit, children }: FormProps) {
  function submit(event: TargetedEvent<HTMLFormElement>) {
    event.preventDefault();
    onSubmit(valuesOf(event.currentTarget), event.currentTarget);
  }
  return (
    <form class="form" autocomplete="off" onSubmit={submit}>
      {children}
    </form>
  );
}

interface FormProps {
  onSubmit(values: Record<string, string>, form: HTMLFormElement): void;
  children: ComponentChildren;
}

export const valuesOf = (form: HTMLFormElement): Record<string, string> =>
  Object.fromEntries([...new FormData(form)].flatMap(([name, value]) => (value === '' ? [] : [[name, String(value)]])));

interface SelectProps<Value> {
  label: string;
  value: string;
  options: readonly (readonly [value: Value, text: string])[];
  onChange(value: Value): void;
}

export function Select<Value extends string>({ label, value, options, onChange }: SelectProps<Value>) {
  const choose = (index: number) => options[index] && onChange(options[index][0]);
  return (
    <select aria-label={label} value={value} onChange={(event) => choose(event.currentTarget.selectedIndex)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

interface DraftInputProps
  extends Pick<ComponentProps<'input'>, 'aria-label' | 'aria-invalid' | 'placeholder' | 'class' | 'size' | 'title'> {
  isSearch?: boolean;
  value: string;
  onCommit(text: string): void;
}

/**
 * An input that is committed on Enter and on blur. Until then it shows what was typed, whatever happens to `value`:
 * pages redraw every second, and would otherwise reset the text between two keys.
 */
export function DraftInput({ value, onCommit, isSearch, ...attributes }: DraftInputProps) {
  const [draft, setDraft] = useState<{ text: string; isCommitted: boolean }>();
  // Committed text stays until the value changes, so that text which was refused can be corrected.
  useLayoutEffect(() => setDraft((old) => (old?.isCommitted ? undefined : old)), [value]);
  function commit(text: string) {
    setDraft(text === value ? undefined : { text, isCommitted: true });
    onCommit(text);
  }
  function edit(text: string) {
    // A search box has a button that clears it, which fires no change event.
    if (text === '' && isSearch) commit(text);
    else setDraft({ text, isCommitted: false });
  }
  const props = {
    ...attributes,
    value: draft?.text ?? value,
    onInput: (event: TargetedEvent<HTMLInputElement>) => edit(event.currentTarget.value),
    onChange: (event: TargetedEvent<HTMLInputElement>) => commit(event.currentTarget.value),
  };
  return isSearch ? <input type="search" {...props} /> : <input type="text" {...props} />;
}

/** A search box that is bound to one parameter of the view. */
export function ParamInput({
  params,
  name,
  label = name,
  hint,
}: PageProps & { name: string; label?: string; hint: string }) {
  return (
    <DraftInput
      isSearch
      aria-label={label}
      placeholder={hint}
      value={params.get(name) ?? ''}
      onCommit={(text) => navigate({ [name]: text })}
    />
  );
}
