// Mends two things that are written in good faith, and that DuckDB would not read as they are meant.

const TEXT = "'(?:[^']|'')*'";
const NAME = String.raw`(?:[a-z_]\w*|"(?:[^"]|"")+")`;
/** Matched first, so that nothing inside them is changed. */
const UNTOUCHED = String.raw`${TEXT}|"[^"]*"|--[^\n]*|/\*.*?\*/|\$\$.*?\$\$`;
const JSON_STEP = String.raw`\s*(?:->>?\s*${TEXT}|->>\s*\d+|->\s*\d+(?=\s*->))`;
const JSON_PATH = new RegExp(String.raw`((?<![\w".]|::\s?)${NAME}(?:\.${NAME})*(?:${JSON_STEP})+)|${UNTOUCHED}`, 'gis');
const TABLE = new RegExp(String.raw`(\b(?:from|join)\s+)(\w+)(?![\w(])|${UNTOUCHED}`, 'gis');

/** DuckDB reads `x AND data->>'a' = 1` as `(x AND data)->>'a' = 1`. */
export const withJsonPathsInBrackets = (sql: string) =>
  sql.replace(JSON_PATH, (text, path?: string) => (path ? `(${path})` : text));

/** Puts quotes around the tables named after FROM or JOIN, since a type such as `cast` is a word of SQL. */
export function withQuotedTables(sql: string, tables: string[]): string {
  const known = new Set(tables.map((name) => name.toLowerCase()));
  return sql.replace(TABLE, (text, keyword?: string, name?: string) =>
    name && known.has(name.toLowerCase()) ? `${keyword}"${name}"` : text,
  );
}
