import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { Command } from 'commander';
import { COMMANDS } from '../../src/cli/commands.js';
import { runCommand } from '../support/command.js';
import { scratchFolder } from '../support/harness.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const isObject = (value) => typeof value === 'object' && value !== null;

/** The names that users depend on, as sets under headings. As text, each line is `heading: name name …`. */
export class Surface extends Map<string, Set<string>> {
  static parse(text) {
    const surface = new Surface();
    for (const line of text.split(/\r?\n/).filter((line) => line !== '' && !line.startsWith('#'))) {
      const [, heading, names] = /^(.+?):((?: .*)?)$/.exec(line);
      surface.add(heading, names.split(' ').filter(Boolean));
    }
    return surface;
  }

  add(heading, names) {
    this.set(heading, new Set([...(this.get(heading) ?? []), ...names.map(String)]));
  }

  toString() {
    const lines = [...this].map(([heading, names]) => [`${heading}:`, ...[...names].sort()].join(' '));
    return `${lines.sort().join('\n')}\n`;
  }

  /** What a user of `release` would trip over: names that are gone, and inputs that have become required. */
  breaksSince(release) {
    const difference = (names = [], others = new Set()) => [...names].filter((name) => !others.has(name));
    return [...release].flatMap(([heading, names]) =>
      heading.startsWith('required ')
        ? difference(this.get(heading), names).map((name) => `newly ${heading}: ${name}`)
        : difference(names, this.get(heading)).map((name) => `missing ${heading}: ${name}`),
    );
  }
}

/** Adds the keys of a JSON value at every depth. The items of a list share the path `list[]`. */
export function addResult(surface, path, value) {
  if (Array.isArray(value)) for (const item of value) addResult(surface, `${path}[]`, item);
  else if (isObject(value) && Object.keys(value).length > 0) {
    surface.add(`result ${path}`, Object.keys(value));
    for (const [key, inner] of Object.entries(value)) addResult(surface, `${path}.${key}`, inner);
  }
}

/** Adds the properties, required properties and enum values of a JSON Schema at every depth. */
function addSchema(surface, kind, path, schema) {
  if (!isObject(schema)) return;
  if (schema.enum || 'const' in schema) surface.add(`enum ${path}`, schema.enum ?? [schema.const]);
  if (schema.properties) {
    surface.add(`${kind} ${path}`, Object.keys(schema.properties));
    surface.add(`required ${path}`, schema.required ?? []);
  }
  for (const [key, inner] of Object.entries(schema.properties ?? {})) addSchema(surface, kind, `${path}.${key}`, inner);
  addSchema(surface, kind, `${path}[]`, schema.items);
  addSchema(surface, kind, `${path}.<key>`, schema.propertyNames);
  addSchema(surface, kind, `${path}.*`, schema.additionalProperties);
  for (const branch of schema.oneOf ?? schema.anyOf ?? []) {
    const type = branch.properties?.type?.const;
    addSchema(surface, kind, type ? `${path}(${type})` : path, branch);
  }
}

/** Another test keeps the generated schemas equal to the source. */
export function addSettingsAndEvent(surface) {
  addSchema(surface, 'setting', 'settings', readJson('schemas/settings.json'));
  addSchema(surface, 'field', 'event', readJson('schemas/event.json'));
}

export async function addMcp(surface, server) {
  const request = async (method) => (await server.post('/mcp', { jsonrpc: '2.0', id: 1, method })).body.result;
  for (const { name, inputSchema } of (await request('tools/list')).tools) {
    surface.add('tool', [name]);
    addSchema(surface, 'argument', name, { properties: {}, ...inputSchema });
  }
  for (const { uri } of (await request('resources/list')).resources) surface.add('resource', [uri]);
  for (const { uriTemplate } of (await request('resources/templates/list')).resourceTemplates) {
    surface.add('resource', [uriTemplate]);
  }
  for (const { name, arguments: args } of (await request('prompts/list')).prompts) {
    surface.add('prompt', [name]);
    surface.add(`required ${name}`, []);
    for (const arg of args) {
      surface.add(`argument ${name}`, [arg.name]);
      if (arg.required) surface.add(`required ${name}`, [arg.name]);
    }
  }
}

function addCommand(surface, path, command) {
  surface.add(`required ${path}`, []);
  for (const { short, long, mandatory, argChoices } of command.options) {
    surface.add(`flag ${path}`, [short, long].filter(Boolean));
    if (mandatory) surface.add(`required ${path}`, [long]);
    if (argChoices) surface.add(`enum ${path} ${long}`, argChoices);
  }
  // Positional arguments go by number, because users never type their names.
  for (const [index, { required, argChoices }] of command.registeredArguments.entries()) {
    const position = `<${index + 1}>`;
    surface.add(`argument ${path}`, [position]);
    if (required) surface.add(`required ${path}`, [position]);
    if (argChoices) surface.add(`enum ${path} ${position}`, argChoices);
  }
  for (const subcommand of command.commands) {
    surface.add(`command ${path}`, [subcommand.name(), ...subcommand.aliases()]);
    addCommand(surface, `${path} ${subcommand.name()}`, subcommand);
  }
}

export async function addCommands(surface) {
  const program = new Command();
  for (const register of COMMANDS) register(program);
  addCommand(surface, 'afterlog', program);
  // The global flags are declared by the executable, which cannot be imported without running it.
  const { stdout } = await runCommand(['--help']);
  surface.add('flag afterlog', stdout.match(/(?<=^ {2}(-\w, )?)--?[\w-]+/gm));
}

/** An object's own and inherited members, without those that the language provides. */
function membersOf(value) {
  if (!value || [Object.prototype, Function.prototype, Error, Error.prototype].includes(value)) return [];
  const builtIn = typeof value === 'function' ? ['length', 'name', 'prototype'] : ['constructor', 'stack'];
  const own = Object.getOwnPropertyNames(value).filter((name) => !builtIn.includes(name));
  return [...own, ...membersOf(Object.getPrototypeOf(value))];
}

/** Loads the source of each entry point in package.json. Types leave no trace at run time, so they are read from the text. */
export async function addLibrary(surface) {
  const library = {};
  for (const [entry, file] of Object.entries(readJson('package.json').exports)) {
    const exported = await import(resolve(file.replace('dist', 'src')));
    Object.assign(library, exported);
    const declarations = readFileSync(file.replace('dist', 'src').replace(/\.js$/, '.ts'), 'utf8');
    const declared = declarations.match(/(?<=^export (type )?\{[^}]*)\w+(?=\s*[,}])/gm);
    surface.add(`export afterlog${entry.slice(1)}`, Object.keys(exported));
    surface.add(`declaration afterlog${entry.slice(1)}`, declared);
  }
  const { AfterlogError, Connection, Consumer, Producer, Recorder, select } = library;
  const recorder = await Recorder.open({ data: scratchFolder() });
  const instances = {
    AfterlogError: new AfterlogError('not_found', 'Gone.'),
    Connection: new Connection(),
    Consumer: new Consumer(),
    Producer: new Producer(),
    Recorder: recorder,
  };
  for (const [name, instance] of Object.entries(instances)) {
    surface.add(`member ${name}`, membersOf(instance));
    if (membersOf(library[name]).length > 0) surface.add(`static ${name}`, membersOf(library[name]));
  }
  for (const [name, service] of Object.entries(recorder)) {
    if (isObject(service)) surface.add(`member Recorder.${name}`, membersOf(service));
  }
  surface.add('member select()', membersOf(select({})));
  await recorder.close();
}
