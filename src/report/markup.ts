/** HTML that is safe to put in a page as it is. */
export class Markup {
  constructor(readonly html: string) {}
}

type Value = string | number | Markup | Markup[] | false | undefined;

function render(value: Value): string {
  if (value instanceof Markup) return value.html;
  if (Array.isArray(value)) return value.map(render).join('');
  if (value === false || value === undefined) return '';
  // An unclosed change of direction in a name would reverse the text after it.
  return String(value)
    .replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, ' ')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template that escapes every value but other markup, so that no name can be forgotten. */
export const html = (parts: TemplateStringsArray, ...values: Value[]) =>
  new Markup(String.raw({ raw: parts }, ...values.map(render)));
