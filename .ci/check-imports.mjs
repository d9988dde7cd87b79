// Holds each folder of src to the folders that it may import. Biome's own rule compares the text of an import, and so
// cannot tell src/packets from src/formats/packets.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { parseSync } from 'vite';

/** Every folder may import `common`. `type:` allows only types. A folder that is not listed here is refused. */
const ALLOWED = {
  common: '',
  events: '',
  query: 'events',
  formats: 'events packets',
  combat: 'events query',
  packets: 'events',
  sql: 'events query',
  store: 'events query',
  pipeline: 'events query combat packets',
  connectors: 'events formats',
  config: 'events pipeline connectors',
  cluster: 'events query store pipeline connectors config',
  recorder: 'events query formats combat packets store pipeline connectors config cluster',
  tools: 'events query combat packets sql config recorder',
  client: 'events type:query type:tools',
  report: 'type:tools',
  server: 'events query formats config recorder tools report',
  cli: 'events query formats sql config recorder tools report client server',
  dashboard: 'events packets report client type:query type:combat type:config type:recorder type:tools',
};

const root = process.argv[2] ?? 'src';
const folderOf = (path) => relative(root, path).split(sep)[0];

function importsOf(path) {
  const source = readFileSync(path, 'utf8');
  const { module } = parseSync(path, source);
  // `import { type A }` still loads its module; `import type { A }` does not.
  const isType = ({ start }) => /^(import|export) type /.test(source.slice(start, start + 12));
  return [
    ...module.staticImports.map((statement) => [statement.moduleRequest.value, isType(statement)]),
    ...module.staticExports.flatMap((statement) =>
      statement.entries.map(({ moduleRequest }) => [moduleRequest?.value ?? '', isType(statement)]),
    ),
    ...module.dynamicImports.map(({ moduleRequest: { start, end } }) => [source.slice(start + 1, end - 1), false]),
  ];
}

function problemsOf(path) {
  const folder = folderOf(path);
  if (!Object.hasOwn(ALLOWED, folder)) return [`${path}: list ${folder} in .ci/check-imports.mjs.`];
  const allowed = [folder, 'common', ...ALLOWED[folder].split(' ')];
  return importsOf(path).flatMap(([specifier, isType]) => {
    const target = specifier.startsWith('.') ? folderOf(join(dirname(path), specifier)) : folder;
    if (allowed.includes(target) || (isType && allowed.includes(`type:${target}`))) return [];
    return [`${path}: ${folder} may not import ${target} (${specifier}).`];
  });
}

const sources = readdirSync(root, { recursive: true }).filter((name) => /\.tsx?$/.test(name));
for (const problem of sources.flatMap((name) => problemsOf(join(root, name)))) {
  console.error(problem);
  process.exitCode = 1;
}
