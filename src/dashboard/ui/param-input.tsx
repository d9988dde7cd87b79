import { useLayoutEffect, useState } from 'preact/hooks';
import { go, type PageProps } from '../route.js';

/** Its text reaches the address on Enter, on leaving it, or on clearing it. */
export function ParamInput({ params, name, hint }: PageProps & { name: string; hint: string }) {
  const applied = params.get(name) ?? '';
  const [text, setText] = useState(applied);
  useLayoutEffect(() => setText(applied), [applied]);
  function type(value: string) {
    setText(value);
    if (value === '') go({ [name]: undefined });
  }
  return (
    <input
      type="search"
      aria-label={name}
      placeholder={hint}
      value={text}
      onInput={(event) => type(event.currentTarget.value)}
      onChange={(event) => go({ [name]: event.currentTarget.value })}
    />
  );
}
