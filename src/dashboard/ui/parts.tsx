import type { ComponentChildren } from 'preact';
import type { ApiError } from '../api.js';
import { linkWith } from '../route.js';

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

/** An absent recorder is shown once, in the top bar. */
export function Problem({ error }: { error?: ApiError }) {
  return error?.status ? (
    <p class="problem" role="alert">
      {error.message}
    </p>
  ) : null;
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
