import type { ComponentChildren, ComponentProps } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { ApiError } from '../api.js';
import { linkWith, navigate, type PageProps, type Params } from '../route.js';

interface Titled {
  title: string;
  children?: ComponentChildren;
}

export function Card({ title, actions, children }: Titled & { actions?: ComponentChildren }) {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {actions}
      </header>
      {children}
    </section>
  );
}

export function Empty({ title, children }: Titled) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Shows nothing for an unreachable recorder, which the top bar already reports. */
export function ErrorMessage({ error }: { error?: ApiError }) {
  return error?.status ? (
    <p class="problem" role="alert">
      {error.message}
    </p>
  ) : null;
}

export const Button = (props: ComponentProps<'button'>) => <button type="button" {...props} />;

/** A button that changes some parameters of the view. */
export function LinkButton({ changes, children }: { changes: Params; children: string }) {
  return (
    <a class="button" href={linkWith(changes)}>
      {children}
    </a>
  );
}

export function Badge({ tone, children }: { tone?: string; children: ComponentChildren }) {
  return <span class={`badge ${tone ?? ''}`}>{children}</span>;
}

export function Bar({ share, color }: { share: number; color?: string }) {
  return (
    <span class="bar">
      <span style={{ width: `${Math.min(100, share * 100 || 0)}%`, background: color }} />
    </span>
  );
}

/** Links that set one parameter of the view. */
export function Tabs({ param, current, labels }: { param: string; current: string; labels: Record<string, string> }) {
  return (
    <nav class="tabs" aria-label={param}>
      {Object.entries(labels).map(([value, label]) => (
        <a key={value} href={linkWith({ [param]: value })} aria-current={value === current}>
          {label}
        </a>
      ))}
    </nav>
  );
}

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

/** An input bound to a URL parameter, which is updated on Enter, on blur and when the input is cleared. */
export function ParamInput({ params, name, hint }: PageProps & { name: string; hint: string }) {
  const applied = params.get(name) ?? '';
  const [text, setText] = useState(applied);
  useLayoutEffect(() => setText(applied), [applied]);
  function edit(value: string) {
    setText(value);
    if (value === '') navigate({ [name]: undefined });
  }
  return (
    <input
      type="search"
      aria-label={name}
      placeholder={hint}
      value={text}
      onInput={(event) => edit(event.currentTarget.value)}
      onChange={(event) => navigate({ [name]: event.currentTarget.value })}
    />
  );
}
