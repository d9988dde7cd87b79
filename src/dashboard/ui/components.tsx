import type { ComponentChildren, ComponentProps } from 'preact';
import { linkWith, type Params } from '../route.js';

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

export function ErrorMessage({ error }: { error?: { message: string } }) {
  return error ? (
    <p class="problem" role="alert">
      {error.message}
    </p>
  ) : null;
}

/** Stands in for a result that has not come. */
export function Pending({ error }: { error?: { message: string } }) {
  return error ? <ErrorMessage error={error} /> : <p class="note">Loading…</p>;
}

/** Says that what is shown is incomplete or uncertain. Shows nothing without children. */
export function Warning({ children }: { children?: ComponentChildren }) {
  return children ? <p class="warning">{children}</p> : null;
}

type ConfirmButtonProps = ComponentProps<'button'> & { question: string; onConfirm(): void };

export const Button = (props: ComponentProps<'button'>) => <button type="button" {...props} />;

/** A button for what is hard to undo. It asks in the browser's own dialog, which no double click can answer. */
export function ConfirmButton({ question, onConfirm, ...props }: ConfirmButtonProps) {
  return <Button {...props} onClick={() => confirm(question) && onConfirm()} />;
}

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
